package provider

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// groundwork is what was fetched for a job, beside the listing.
type groundwork struct {
	jobID   string
	expires time.Time
	// pin is the control nodes' offering, on servers that need it.
	pin      string
	headroom Headroom
	// cleared holds the VMs whose Nodes have just passed inspection.
	cleared map[string]bool
}

// nextJob says what kind of job the waiting wishes call for, and when.
// Removals go first: their pods are already evicted, and they free quota.
func (s *state) nextJob() (kind JobKind, at time.Time, ok bool) {
	if s.journal.Job != nil {
		return "", time.Time{}, false
	}
	gates := s.gates()
	var first, last time.Time
	for _, r := range s.journal.Removals {
		if r.Blocked == "" {
			first, last = cmp.Or(first, r.Since), r.Since
		}
	}
	if !first.IsZero() && shutTo(JobRemove, gates) == nil {
		return JobRemove, earlier(last.Add(s.cfg.RemovalWindow), first.Add(maxWindows*s.cfg.RemovalWindow)), true
	}
	if len(s.journal.unordered()) > 0 && shutTo(JobGrow, gates) == nil {
		return JobGrow, s.now, true
	}
	return "", time.Time{}, false
}

// plan puts the next job of this kind into the journal, if one can finish, and
// fails the wishes that never will. The listing must be fresh.
func (s *state) plan(kind JobKind, g groundwork) {
	if s.journal.Job != nil || shutTo(kind, s.gates()) != nil {
		return
	}
	next := &job{
		ID: g.jobID, Kind: kind, StartedAt: s.now, Expires: g.expires, Sends: 1, Pin: g.pin, FromSize: s.fleet.cluster.Size,
	}
	if kind == JobGrow {
		s.planGrowth(next, g.headroom)
	} else {
		s.planRemoval(next, g.cleared)
	}
	if next.workers() < 1 {
		return
	}
	if s.cfg.DryRun {
		s.fail(s.journal.unordered(), Failure{Code: codeDryRun, Message: "dry run: would send a job to " + s.describe(next)})
		return
	}
	s.journal.Job = next
	s.events = append(s.events, Event{Reason: reasonJobStarted, Message: fmt.Sprintf("job %s is to %s", next.ID, s.describe(next))})
}

func (s *state) planGrowth(next *job, headroom Headroom) {
	wanted := s.journal.unordered()
	limit := func(fits int, failure Failure) {
		if fits = max(fits, 0); fits < len(wanted) {
			s.fail(wanted[fits:], failure)
			wanted = wanted[:fits]
		}
	}
	limit(s.maxWorkerVMs()-len(s.fleet.workers), s.maximumFailure())
	if headroom.Resource != "" {
		limit(headroom.Workers, Failure{
			Code: codeQuota, OutOfResources: true,
			Message: fmt.Sprintf("the quota of %s has room for %s", headroom.Resource, count(headroom.Workers, "more worker")),
		})
	}
	// size is absolute, and anything below CKS's record removes the newest VMs.
	next.Size = next.FromSize + min(len(wanted), s.growStep(headroom))
	for _, w := range s.fleet.workers {
		next.Before = append(next.Before, w.vm.ID)
	}
}

func (s *state) maximumFailure() Failure {
	message := fmt.Sprintf("the maximum is %d workers, strays and waiting removals included", s.limits().Max)
	if s.maxWorkerVMs()+len(s.fleet.unclear) < s.limits().Max {
		message = fmt.Sprintf("CloudStack's cloud.kubernetes.cluster.max.size allows %d nodes, control nodes included", s.journal.SizeCap.Nodes)
	}
	return Failure{Code: codeMaximum, Message: message, OutOfResources: true}
}

// growStep is one VM while the quota is unknown: a refusal of a job's first VM
// changes nothing, whereas a refusal of its second wedges the cluster. An
// operator can vouch for a quota that the role hides, but not for a failed read.
func (s *state) growStep(headroom Headroom) int {
	switch {
	case len(headroom.Unknown) == 0:
		return cmp.Or(s.cfg.MaxGrowStep, defaultGrowStep)
	case headroom.denied:
		return cmp.Or(s.cfg.MaxGrowStep, 1)
	}
	return 1
}

func (s *state) planRemoval(next *job, cleared map[string]bool) {
	left, dead := s.fleet.joined, false
	var kept []removal
	for _, r := range s.journal.Removals {
		w := s.fleet.byVM[r.VM]
		if !cleared[r.VM] || w == nil || w.node == nil || !w.node.Tainted || len(next.Remove) == maxJobWorkers || dead && s.dead(w) {
			kept = append(kept, r)
			continue
		}
		// CKS lowers its size by the number of ids, and refuses to reach zero.
		if floor := s.floorFor(w); left <= floor || len(next.Remove)+1 >= next.FromSize {
			s.handBack(r, hold{Until: s.now.Add(firstRemovalBackoff), Reason: fmt.Sprintf(
				"the group has %s (CKS records %d) and must keep %d", count(left, "worker"), next.FromSize-len(next.Remove), floor)})
			continue
		}
		r.Dead, r.Cordoned = s.dead(w), w.node.Cordoned
		left, dead = left-1, dead || r.Dead
		next.Remove = append(next.Remove, r.VM)
		kept = append(kept, r)
	}
	s.journal.Removals = kept
}

// floorFor is how many workers must remain after this one is removed.
func (s *state) floorFor(w *worker) int {
	if s.dead(w) {
		return 1
	}
	return max(1, s.limits().Min)
}

func (s *state) describe(j *job) string {
	if j.Kind == JobGrow {
		return fmt.Sprintf("add %s (size %d to %d)", count(j.workers(), "worker"), j.FromSize, j.Size)
	}
	var nodes []string
	for _, r := range s.journal.Removals {
		if slices.Contains(j.Remove, r.VM) {
			nodes = append(nodes, r.Node)
		}
	}
	return fmt.Sprintf("remove %s (%s)", count(j.workers(), "worker"), some(nodes))
}
