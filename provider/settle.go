package provider

import (
	"fmt"
	"slices"
	"time"
)

// The codes of a Failure.
const (
	codeQuota     = "quota"
	codeCapacity  = "capacity"
	codeMaximum   = "maximum"
	codeGate      = "gate-shut"
	codeJobFailed = "job-failed"
	codeNotJoined = "not-joined"
	codeDryRun    = "dry-run"
)

// settle brings the journal in line with the world and the clock. Every view is
// built on a settled journal, so a worker and its placeholder are never both
// counted, whether or not the journal has been written yet.
func (s *state) settle() {
	s.noticeNewVMs()
	s.admitArrivals()
	s.finishRemovals()
	s.endHolds()
	if !s.now.Before(s.journal.SizeCap.Until) {
		s.journal.SizeCap = sizeCap{}
	}
	gates := s.gates()
	s.growBack(gates)
	s.expirePlaceholders(shutTo(JobGrow, gates))
	s.expireRemovals(shutTo(JobRemove, gates))
}

func (s *state) noticeNewVMs() {
	job := s.journal.Job
	if job == nil || job.Kind != JobGrow || s.listedAt.Before(job.StartedAt) {
		return
	}
	known := make(map[string]bool, len(job.Before)+len(job.Added))
	for _, id := range slices.Concat(job.Before, job.Added) {
		known[id] = true
	}
	var fresh []string
	for _, w := range s.fleet.workers {
		if !known[w.vm.ID] {
			fresh = append(fresh, w.vm.ID)
		}
	}
	if len(fresh) > 0 {
		grown := *job
		grown.Added = slices.Concat(job.Added, fresh)
		s.journal.Job = &grown
		s.journal.Incoming = append(s.journal.Incoming, fresh...)
	}
}

// admitArrivals lets a placeholder give way to each new worker that has a Node.
func (s *state) admitArrivals() {
	j := &s.journal
	j.Incoming = slices.DeleteFunc(j.Incoming, func(vm string) bool {
		if s.fleet.nodeOf(vm) == nil {
			return false
		}
		if live := j.live(); len(live) > 0 {
			s.arrivals = append(s.arrivals, arrival{vm: vm, requestedAt: live[0].Since})
			j.dropPlaceholder(live[0].ID)
		}
		return true
	})
	if len(j.Incoming) == 0 || j.Job != nil || s.now.Sub(s.lastGrowthEnd()) < joinGrace {
		return
	}
	live := j.live()
	s.fail(live[:min(len(j.Incoming), len(live))], Failure{
		Code: codeNotJoined, Message: "the job succeeded, but no Node matches the new VM " + some(j.Incoming),
	})
	j.Incoming = nil
}

func (s *state) lastGrowthEnd() time.Time {
	for _, o := range s.journal.Outcomes {
		if o.Kind == JobGrow {
			return o.EndedAt
		}
	}
	return time.Time{}
}

// finishRemovals forgets the removals whose VM is gone. Those of the job in
// flight stay until it ends.
func (s *state) finishRemovals() {
	j := &s.journal
	j.Removals = slices.DeleteFunc(j.Removals, func(r removal) bool {
		gone := s.fleet.byVM[r.VM] == nil && !s.listedAt.Before(r.Since) && !j.inJob(r.VM)
		if gone && r.Dead {
			j.Owed++
		}
		return gone
	})
}

func (s *state) endHolds() {
	s.journal.Holds = slices.DeleteFunc(s.journal.Holds, func(h hold) bool {
		gone := s.fleet.nodeOf(h.VM) == nil && !s.listedAt.Before(h.Since)
		return gone || !h.Restore && !h.Blocked && !s.now.Before(h.Until)
	})
}

// heldTooLong runs the clock of a wish that is held for this reason, or resets
// it if there is none. A pause has no patience.
func (s *state) heldTooLong(since *time.Time, reason string) bool {
	if reason == "" {
		// Two providers with different listings would else undo each other's
		// writes without end.
		if s.listedAt.After(*since) {
			*since = time.Time{}
		}
		return false
	}
	if since.IsZero() {
		*since = s.now
	}
	return s.record.Paused || s.now.Sub(*since) >= patience
}

// holding says why no job of a kind can be sent, given its first shut gate.
func (s *state) holding(gate *Gate) string {
	if gate != nil {
		return gate.Reason
	}
	return s.obstacle
}

func (s *state) expirePlaceholders(gate *Gate) {
	reason := s.holding(gate)
	waiting := s.journal.unordered()
	if stuck := s.stuckGate(); stuck != nil {
		reason, waiting = stuck.Reason, s.journal.live()
	}
	live := s.journal.live()
	for _, p := range live[:len(live)-len(waiting)] {
		p.HeldSince = time.Time{}
	}
	var expired []*placeholder
	for _, p := range waiting {
		if s.heldTooLong(&p.HeldSince, reason) {
			expired = append(expired, p)
		}
	}
	s.fail(expired, Failure{Code: codeGate, Message: reason})
}

func (s *state) expireRemovals(gate *Gate) {
	s.journal.Removals = slices.DeleteFunc(s.journal.Removals, func(r removal) bool {
		node := s.fleet.nodeOf(r.VM)
		if s.journal.inJob(r.VM) || node == nil || node.Tainted || s.now.Sub(r.Since) < taintGrace {
			return false
		}
		s.withdraw(r)
		return true
	})
	kept, thwarted := s.journal.Removals[:0], false
	for _, r := range s.journal.Removals {
		reason, blocked := s.holding(gate), false
		if reason == "" {
			reason, blocked = r.Blocked, true
		}
		if !s.journal.inJob(r.VM) && s.heldTooLong(&r.HeldSince, reason) {
			s.handBack(r, hold{Reason: reason, Blocked: blocked})
			thwarted = thwarted || gate == nil && !blocked
			continue
		}
		kept = append(kept, r)
	}
	s.journal.Removals = kept
	// No gate shows an obstacle, so cluster-autoscaler would drain the next Node.
	if thwarted {
		s.backOffRemovals()
	}
}

// fail marks placeholders as failed. They stay in the target until
// cluster-autoscaler deletes them; a target that fell would read as success.
func (s *state) fail(placeholders []*placeholder, failure Failure) {
	if len(placeholders) == 0 {
		return
	}
	// The journal must fit a ConfigMap however many fail.
	brief := Failure{Code: failure.Code, Message: "as the others", OutOfResources: failure.OutOfResources}
	for i, p := range placeholders {
		p.Failure, p.HeldSince = &failure, time.Time{}
		if i >= maxJobWorkers {
			p.Failure = &brief
		}
	}
	s.events = append(s.events, Event{
		Reason: reasonGrowthFailed, Warning: true,
		Message: fmt.Sprintf("%s will not be added: %s", count(len(placeholders), "worker"), failure.Message),
	})
}

// handBack records that a worker stays after all. The caller drops the removal.
func (s *state) handBack(r removal, h hold) {
	h.VM, h.Since, h.Restore = r.VM, r.Since, true
	s.journal.Holds = append(s.journal.Holds, h)
	s.events = append(s.events, Event{
		Reason: reasonHandedBack, Warning: true, Node: r.Node,
		Message: fmt.Sprintf("Node %s is not removed and is handed back: %s", r.Node, h.Reason),
	})
}

// withdraw notes a removal whose taint someone took off. The caller drops it.
// The Node is restored all the same: its taint may be back, on the strength of a
// repeated request that we took for this one.
func (s *state) withdraw(r removal) {
	s.journal.Holds = append(s.journal.Holds, hold{VM: r.VM, Since: r.Since, Restore: true, Reason: "its last removal is being withdrawn"})
	s.events = append(s.events, Event{
		Reason: reasonHandedBack, Node: r.Node,
		Message: fmt.Sprintf("Node %s is not removed: it no longer carries cluster-autoscaler's deletion taint", r.Node),
	})
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
