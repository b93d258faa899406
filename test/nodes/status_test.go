package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/provider/nodes"
)

func TestTheStatusOfTenThousandWorkersFitsAndKeepsTheNotableOnes(t *testing.T) {
	client := connect(t)
	var status provider.Status
	for i := range 10_000 {
		id, name := fmt.Sprintf("%036d", i), strings.Repeat("n", 60)
		status.Workers = append(status.Workers, provider.WorkerStatus{
			VMID: id, VMName: name, VMState: "Running", Node: name, ProviderID: "external-cloudstack://" + id, State: provider.WorkerReady,
		})
	}
	status.Workers[9_999].State = provider.WorkerNotReady
	// The first creates the ConfigMap and the second replaces it.
	check(t, client.PublishStatus(t.Context(), provider.Status{}))
	check(t, client.PublishStatus(t.Context(), status))

	got := must(nodes.ReadStatus(t.Context(), plane.Config, namespace))(t)
	if len(got.Workers)+got.WorkersOmitted != 10_000 || got.Workers[0] != status.Workers[9_999] {
		t.Errorf("%d workers are shown and %d omitted; the first is %+v", len(got.Workers), got.WorkersOmitted, got.Workers[0])
	}
}
