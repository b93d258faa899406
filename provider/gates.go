package provider

import (
	"fmt"
	"time"
)

const (
	stateRunning = "Running"
	stateScaling = "Scaling"
	stateAlert   = "Alert"
)

// gates returns the gates that are shut, gravest first. A CKS job that fails
// after adding or removing a VM leaves the cluster in Alert for good, so a job
// is sent only if it can finish.
func (s *state) gates() []Gate {
	checks := []*Gate{
		s.journalGate(), s.pausedGate(), s.dryRunGate(), s.noLimitsGate(), s.staleListingGate(), s.stuckGate(),
	}
	// A job of our own disturbs all that the remaining gates look at.
	if s.journal.Job == nil {
		checks = append(checks, s.clusterGate())
	}
	checks = append(checks, s.removalBackoffGate())

	var shut []Gate
	for _, g := range checks {
		if g != nil {
			shut = append(shut, *g)
		}
	}
	return shut
}

// clusterGate returns the first fault of the cluster; later ones would only be
// its symptoms.
func (s *state) clusterGate() *Gate {
	for _, check := range []func() *Gate{
		s.wrongClusterGate, s.unmanagedGate, s.clusterStateGate, s.missingVMsGate, s.stoppedVMGate, s.readyCountGate,
	} {
		if g := check(); g != nil {
			return g
		}
	}
	return nil
}

// shutTo returns the first gate that holds jobs of this kind, or nil.
func shutTo(kind JobKind, gates []Gate) *Gate {
	for i, g := range gates {
		if kind == JobGrow && g.Growth || kind == JobRemove && g.Removal {
			return &gates[i]
		}
	}
	return nil
}

func shutToAll(name GateName, reason string) *Gate {
	return &Gate{Name: name, Growth: true, Removal: true, Reason: reason}
}

func (s *state) journalGate() *Gate {
	if err := s.unusableJournal(); err != nil {
		return shutToAll(gateJournal, fmt.Sprintf("the journal cannot be read: %v. Nothing is changed and the journal is left as it is; "+
			"run the release that wrote it, or delete ConfigMap cks-autoscaler-journal once no scale job is running", err))
	}
	if s.writeErr != nil {
		return shutToAll(gateJournal, fmt.Sprintf("the journal cannot be written: %v; check --namespace and the ServiceAccount's rights", s.writeErr))
	}
	return nil
}

func (s *state) pausedGate() *Gate {
	if !s.record.Paused {
		return nil
	}
	return shutToAll(gatePaused, "autoscaling is paused; remove the annotation cks-autoscaler/paused from ConfigMap cks-autoscaler-journal to resume")
}

func (s *state) dryRunGate() *Gate {
	if !s.cfg.DryRun {
		return nil
	}
	return &Gate{Name: gateDryRun, Removal: true, Reason: "this is a dry run, so no worker may be drained"}
}

func (s *state) noLimitsGate() *Gate {
	if s.limits().Source != LimitsNone {
		return nil
	}
	return shutToAll(gateNoLimits, "no limits are set, so the size is held; pass --nodes MIN:MAX or turn on the cluster's autoscaling switch")
}

func (s *state) staleListingGate() *Gate {
	if s.now.Sub(s.listedAt) <= s.cfg.staleAfter() {
		return nil
	}
	reason := fmt.Sprintf("the CKS cluster has not been listed for over %s", s.cfg.staleAfter())
	if s.listErr != nil {
		reason += ": " + s.listErr.Error()
	}
	return shutToAll(gateStaleListing, reason)
}

func (s *state) stuckGate() *Gate {
	if job := s.journal.Job; job != nil {
		if s.now.Sub(job.StartedAt) <= s.cfg.stuckAfter() {
			return nil
		}
		return shutToAll(gateStuck, fmt.Sprintf("job %s is stuck: it has outlived CKS's timeout of %s. No other is sent until it ends; "+
			"ask a CloudStack admin to look for it in the management server's log", job.ID, s.cfg.JobTimeout))
	}
	if s.fleet.cluster.State != stateScaling || s.now.Sub(s.stateSince) <= s.cfg.stuckAfter() {
		return nil
	}
	return shutToAll(gateStuck, fmt.Sprintf("the cluster is stuck in Scaling: that state has outlived CKS's timeout of %s, "+
		"and CKS never leaves it by itself; run `cks-autoscaler doctor` for the way out", s.cfg.JobTimeout))
}

func (s *state) wrongClusterGate() *Gate {
	if len(s.fleet.members) > 0 {
		return nil
	}
	return shutToAll(gateWrongCluster, fmt.Sprintf("no Node matches a VM of CKS cluster %s (%s); check the cluster id",
		s.fleet.cluster.Name, s.fleet.cluster.ID))
}

func (s *state) unmanagedGate() *Gate {
	if s.fleet.cluster.Managed {
		return nil
	}
	return shutToAll(gateUnmanaged, "the cluster is ExternalManaged, and CKS scales only the clusters that it made")
}

func (s *state) clusterStateGate() *Gate {
	switch state := s.fleet.cluster.State; state {
	case stateRunning:
		return nil
	case stateAlert:
		return shutToAll(gateClusterState, "the cluster is in Alert, where CKS refuses to scale"+s.alertCause()+
			"; run `cks-autoscaler doctor` for the way out")
	default:
		return shutToAll(gateClusterState, fmt.Sprintf("the cluster is %s, not Running, and no job of ours is running; waiting", state))
	}
}

// alertCause names what keeps CKS's scanner from healing an Alert.
func (s *state) alertCause() string {
	if stopped := s.stoppedVMs(); len(stopped) > 0 {
		return ": not running: " + some(stopped)
	}
	if have, want := len(s.fleet.cluster.VMs), s.fleet.expectedVMs(); have != want {
		cause := fmt.Sprintf(": it has %d VMs and CKS expects %d", have, want)
		if unjoined := s.unjoinedVMs(); len(unjoined) > 0 {
			cause += "; without a Node: " + some(unjoined)
		}
		return cause
	}
	return ""
}

func (s *state) missingVMsGate() *Gate {
	have, want := len(s.fleet.cluster.VMs), s.fleet.expectedVMs()
	if have >= want {
		return nil
	}
	return shutToAll(gateMissingVMs, fmt.Sprintf("the cluster has %d VMs and CKS expects %d, so it refuses to scale; "+
		"a CloudStack admin must correct its size", have, want))
}

// stoppedVMGate covers the half minute before CKS's scanner raises Alert.
func (s *state) stoppedVMGate() *Gate {
	stopped := s.stoppedVMs()
	if len(stopped) == 0 {
		return nil
	}
	return shutToAll(gateStoppedVM, "not running: "+some(stopped)+"; CKS scales only while every VM of the cluster runs")
}

func (s *state) stoppedVMs() []string {
	var stopped []string
	for _, vm := range s.fleet.cluster.VMs {
		if vm.State != stateRunning {
			stopped = append(stopped, fmt.Sprintf("VM %s (%s)", vm.Name, vm.State))
		}
	}
	return stopped
}

func (s *state) unjoinedVMs() []string {
	var names []string
	for _, vm := range s.fleet.unjoined {
		names = append(names, "VM "+vm.Name)
	}
	return names
}

// countsAsReady follows CKS, which reads `kubectl get nodes`: before 4.21 it
// does not recognise "Ready,SchedulingDisabled".
func (s *state) countsAsReady(node *Node) bool {
	return node.Ready && (s.fleet.cluster.PerRole || !node.Cordoned)
}

// readySurplus is how far CKS's count of Ready Nodes exceeds its total.
func (s *state) readySurplus() int {
	ready := s.fleet.cluster.EtcdNodes
	for i := range s.fleet.nodes {
		if s.countsAsReady(&s.fleet.nodes[i]) {
			ready++
		}
	}
	return ready - s.fleet.expectedVMs()
}

// readyCountGate holds growth while CKS's wait for an exact count of Ready
// Nodes would end too early or never.
func (s *state) readyCountGate() *Gate {
	surplus := s.readySurplus()
	if surplus == 0 || s.cfg.GrowAlways {
		return nil
	}
	node, cause := s.readyCountCause(surplus)
	want := s.fleet.expectedVMs() - s.fleet.cluster.EtcdNodes
	return &Gate{
		Name: gateReadyCount, Growth: true, Node: node,
		Reason: fmt.Sprintf("CKS expects %d Ready Nodes and would count %d, so growth would end in Alert: %s", want, want+surplus, cause),
	}
}

func (s *state) readyCountCause(surplus int) (node, cause string) {
	if surplus > 0 {
		for _, stranger := range s.fleet.strangers {
			if n := s.fleet.node(stranger.Node); s.countsAsReady(n) {
				return n.Name, fmt.Sprintf("Node %s is Ready but unknown to CKS (%s)", n.Name, stranger.Reason)
			}
		}
		return "", "the cluster has more workers than its recorded size, as a failed job leaves it; a CloudStack admin must correct the size"
	}
	for _, n := range s.fleet.members {
		if !n.Ready {
			return n.Name, fmt.Sprintf("Node %s is NotReady. %s", n.Name, s.deadWorkerAdvice(n))
		}
		if !s.countsAsReady(n) {
			return n.Name, fmt.Sprintf("Node %s is cordoned, which CloudStack before 4.21 counts as not Ready; run `kubectl uncordon %[1]s`", n.Name)
		}
	}
	if unjoined := s.unjoinedVMs(); len(unjoined) > 0 {
		return "", "without a Node: " + some(unjoined)
	}
	return "", "some VMs have no Ready Node"
}

func (s *state) removalBackoffGate() *Gate {
	if !s.now.Before(s.journal.Backoff.Until) {
		return nil
	}
	return &Gate{
		Name: gateRemovalBackoff, Removal: true,
		Reason: "the last removal failed, as its RemovalHandedBack Event explains, so no worker is removed before " + s.journal.Backoff.Until.Format(time.RFC3339),
	}
}
