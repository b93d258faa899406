package provider

import (
	"slices"
	"strings"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// Status gives an account of the group as it is now.
func (p *Provider) Status() Status {
	s := p.view.Load().status()
	s.AutoscalerSeenAt = p.autoscalerSeen.get()
	return s
}

// Survey reports what a provider with the default settings and an empty journal
// would make of a cluster. It cannot know --nodes, so it leaves out the gate
// for missing limits. The template is nil unless a worker is Ready.
func Survey(c cloudstack.Cluster, nodes []Node) (Status, *Template) {
	now := time.Now().UTC()
	nodes = append([]Node{}, nodes...)
	slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
	v := newView(newState(observed{
		nodes: nodes, fleet: newFleet(c, nodes), listedAt: now, stateSince: now, journal: newJournal(now), journalRead: true,
	}, DefaultConfig(), now))
	s := v.status()
	s.Gates = slices.DeleteFunc(s.Gates, func(g Gate) bool { return g.Name == gateNoLimits })
	return s, v.template()
}

func (v *view) status() Status {
	s := Status{
		UpdatedAt: v.now, Paused: v.record.Paused, DryRun: v.cfg.DryRun,
		Workers: []WorkerStatus{}, Strangers: []Stranger{}, Placeholders: []PlaceholderStatus{}, Outcomes: []Outcome{}, Gates: []Gate{},
	}
	if err := v.problem(); err != nil {
		s.Problem = err.Error()
	}
	if !v.ready {
		return s
	}
	c := v.fleet.cluster
	s.Cluster = ClusterStatus{
		ID: c.ID, Name: c.Name, State: c.State, Size: c.Size, VMs: len(c.VMs), ExpectedVMs: v.fleet.expectedVMs(), ListedAt: v.listedAt.UTC(),
	}
	s.Limits, s.Group = v.limits(), v.group
	s.Strangers = append(s.Strangers, v.fleet.strangers...)
	s.Outcomes = append(s.Outcomes, v.journal.Outcomes...)
	s.Gates = append(s.Gates, v.shut...)
	s.Workers = slices.Grow(s.Workers, len(v.fleet.workers))
	dipping := v.dipping()
	for _, w := range v.fleet.workers {
		s.Workers = append(s.Workers, v.workerStatus(w, dipping))
	}
	for _, p := range v.journal.Placeholders {
		s.Placeholders = append(s.Placeholders, PlaceholderStatus{ID: p.ID, Since: p.Since, Failure: p.Failure})
	}
	if job := v.journal.Job; job != nil {
		s.Job = &JobStatus{ID: job.ID, Kind: job.Kind, StartedAt: job.StartedAt, Workers: job.workers(), Done: v.progress()}
	}
	return s
}

func (v *view) workerStatus(w *worker, dipping bool) WorkerStatus {
	s := WorkerStatus{VMID: w.vm.ID, VMName: w.vm.Name, VMState: w.vm.State, State: v.workerState(w)}
	if w.node != nil {
		s.Node, s.ProviderID, s.Note = w.node.Name, w.node.ProviderID, v.keptBecause(w, dipping)
	}
	if s.State == WorkerStray {
		s.Note = "it has no Node, so CKS cannot remove it"
	}
	if s.State == WorkerRemoving {
		s.Note = v.journal.Removals[slices.IndexFunc(v.journal.Removals, func(r removal) bool { return r.VM == w.vm.ID })].Blocked
	}
	return s
}

func (v *view) workerState(w *worker) WorkerState {
	switch {
	case v.leaving[w.vm.ID]:
		return WorkerRemoving
	case w.node != nil && w.node.Ready:
		return WorkerReady
	case w.node != nil:
		return WorkerNotReady
	}
	// In any other state somebody's job may be bringing the Node.
	atRest := v.fleet.cluster.State == stateRunning || v.fleet.cluster.State == stateAlert
	if slices.Contains(v.journal.Incoming, w.vm.ID) || !atRest && v.journal.Job == nil && v.stuckGate() == nil {
		return WorkerJoining
	}
	return WorkerStray
}

// progress counts the Nodes that the job in flight has brought or taken.
func (s *state) progress() int {
	done := 0
	for _, vm := range s.journal.Job.Added {
		if s.fleet.nodeOf(vm) != nil {
			done++
		}
	}
	for _, vm := range s.journal.Job.Remove {
		if s.fleet.nodeOf(vm) == nil {
			done++
		}
	}
	return done
}
