package provider

import (
	"strings"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

func TestASurveyTellsUnknownNodesFromNone(t *testing.T) {
	c := cloudstack.Cluster{State: "Running", Managed: true, Size: 1, VMs: []cloudstack.VM{{ID: "1", Name: "a-node-1", State: "Running"}}}
	if s, template := Survey(c, nil); !strings.Contains(s.Problem, "waiting for the Nodes") || len(s.Workers)+len(s.Gates) > 0 || template != nil {
		t.Errorf("with unknown Nodes: %+v", s)
	}
	if s, _ := Survey(c, []Node{}); s.Problem != "" || len(s.Workers) != 1 || s.Workers[0].State != WorkerStray {
		t.Errorf("with no Nodes: %+v", s)
	}
}
