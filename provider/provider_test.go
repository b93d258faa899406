package provider

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/internal/controller"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

func TestEveryCallIsClassedAsAReadOrAWrite(t *testing.T) {
	var writers []reflect.Type
	for field := range reflect.TypeFor[controller.Writers]().Fields() {
		writers = append(writers, field.Type)
	}
	for calls, classes := range map[reflect.Type][]reflect.Type{
		reflect.TypeFor[Cloud]():      {reflect.TypeFor[controller.CloudReader]()},
		reflect.TypeFor[Kubernetes](): {reflect.TypeFor[controller.KubeReader](), reflect.TypeFor[controller.Reporter]()},
	} {
		for call := range calls.Methods() {
			n := 0
			for _, class := range slices.Concat(classes, writers) {
				if _, has := class.MethodByName(call.Name); has {
					n++
				}
			}
			if n != 1 {
				t.Errorf("%s.%s is in %d of the controller's interfaces, want 1", calls.Name(), call.Name, n)
			}
		}
	}
}

func TestASurveyTellsUnknownNodesFromNone(t *testing.T) {
	c := cloudstack.Cluster{State: "Running", Managed: true, Size: 1, VMs: []cloudstack.VM{{ID: "1", Name: "a-node-1", State: "Running"}}}
	if s, template := Survey(c, nil); !strings.Contains(s.Problem, "waiting for the Nodes") || len(s.Workers)+len(s.Gates) > 0 || template != nil {
		t.Errorf("with unknown Nodes: %+v", s)
	}
	if s, _ := Survey(c, []Node{}); s.Problem != "" || len(s.Workers) != 1 || s.Workers[0].State != WorkerStray {
		t.Errorf("with no Nodes: %+v", s)
	}
}
