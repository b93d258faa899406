package simkube

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycoordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/wait"
)

const (
	leaseInterval = 10 * time.Second
	// leasePause keeps a thousand kubelets as cheap as fifty.
	leasePause = 200 * time.Millisecond
)

// SetReady starts or stops a Node's kubelet. While it is stopped, no pod on the
// Node starts or ends.
func (c *Cluster) SetReady(ctx context.Context, node string, ready bool) error {
	c.setAlive(node, ready)
	state := condition(corev1.NodeReady, corev1.ConditionUnknown, "NodeStatusUnknown")
	if ready {
		state = condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady")
	}
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []corev1.NodeCondition{state}}})
	if err != nil {
		return err
	}
	if _, err := c.client.CoreV1().Nodes().Patch(ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: "kubelet"}, "status"); err != nil {
		c.setAlive(node, false)
		return err
	}
	pods, err := c.pods.GetIndexer().ByIndex(byNode, node)
	for _, pod := range pods {
		c.notice(pod)
	}
	return err
}

// Silence stops a Node's kubelet and tells nobody, which leaves the Node to the
// node-lifecycle controller.
func (c *Cluster) Silence(node string) { c.setAlive(node, false) }

func (c *Cluster) setAlive(node string, alive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if alive {
		c.alive[node] = true
	} else {
		delete(c.alive, node)
	}
}

func (c *Cluster) isAlive(node string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.alive[node]
}

func (c *Cluster) renewLeases() {
	for wait.Sleep(c.ctx, leaseInterval) == nil {
		c.mu.Lock()
		nodes := slices.Collect(maps.Keys(c.alive))
		c.mu.Unlock()
		for _, node := range nodes {
			if wait.Sleep(c.ctx, leasePause) != nil || !c.isAlive(node) {
				continue
			}
			lease := applycoordinationv1.Lease(node, corev1.NamespaceNodeLease).WithSpec(
				applycoordinationv1.LeaseSpec().WithHolderIdentity(node).WithLeaseDurationSeconds(40).WithRenewTime(metav1.NowMicro()))
			// The next round makes up for a failure.
			_, _ = c.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(c.ctx, lease, metav1.ApplyOptions{FieldManager: "kubelet"})
		}
	}
}
