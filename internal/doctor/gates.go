package doctor

import (
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/internal/status"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

// checkGates takes a running provider's word, since it alone knows its flags and
// its journal.
func checkGates(f *facts) ([]finding, error) {
	s, live := f.liveStatus()
	holds, allOpen := "holds", "All are open."
	if !live {
		surveyed, err := f.survey()
		if err != nil {
			return nil, err
		}
		s, holds, allOpen = surveyed.Status, "would hold", "A provider would find all open."
	}
	var findings []finding
	for _, g := range s.Gates {
		found := newFinding(gateSeverity(g, s.Cluster.State), "Gate %s %s %s: %s.", g.Name, holds, status.Holds(g), withoutAdvice(g.Reason))
		findings = append(findings, adviseOnGate(f.opts.Namespace, found, g, s.Workers))
	}
	for _, w := range s.Workers {
		if w.Node != "" && w.Note != "" {
			findings = append(findings, warnf("Node %s is kept from removal: %s.", w.Node, withoutAdvice(w.Note)).fix(see("An idle worker stays")))
		}
	}
	return orOK(findings, "%s", allOpen), nil
}

// gateSeverity only warns of what someone chose, or what passes by itself.
func gateSeverity(g provider.Gate, clusterState string) severity {
	switch g.Name {
	case "paused", "dry-run", "removal-backoff":
		return warn
	case "cluster-state":
		if clusterState != stateAlert && clusterState != stateStopped {
			return warn
		}
	}
	return fail
}

// withoutAdvice cuts a reason before the clause that holds its first command.
// Doctor gives commands lines of their own, where wrapping cannot break them.
func withoutAdvice(reason string) string {
	before, _, advises := strings.Cut(reason, "`")
	if end := max(strings.LastIndex(before, "; "), strings.LastIndex(before, ". ")); advises && end > 0 {
		return before[:end]
	}
	return reason
}

func adviseOnGate(namespace string, found finding, g provider.Gate, workers []provider.WorkerStatus) finding {
	switch g.Name {
	case "paused":
		return found.fix("Resume:", kubectl(namespace, "annotate", "configmap", "cks-autoscaler-journal", "cks-autoscaler/paused-"))
	case "cluster-state", "stuck", "missing-vms", "stopped-vm", "unmanaged":
		return found.fix("See cluster-state above.")
	case "journal":
		return found.fix(see("The journal is unusable"))
	case "stale-listing":
		return found.fix(see("CloudStack cannot be reached"))
	case "removal-backoff":
		return found.fix(see("Jobs fail"))
	case "ready-count":
		if i := slices.IndexFunc(workers, func(w provider.WorkerStatus) bool { return w.Node == g.Node && w.State == provider.WorkerNotReady }); i >= 0 {
			return found.fix(see("A dead worker")+". First reboot its VM:", cmk("reboot", "virtualmachine", workers[i].VMID))
		}
		if strings.Contains(g.Reason, "kubectl uncordon") {
			return found.fix("Uncordon it:", kubectl("", "uncordon", g.Node))
		}
	}
	return found.fix(see("A gate stays shut"))
}
