package provider

import (
	"slices"
	"sync"
)

// view is a settled state with the answers that follow from it. It does not
// change once made, so it is read without a lock.
type view struct {
	*state
	ready   bool
	shut    []Gate
	group   Group
	leaving map[string]bool
	// promised holds the ids of the placeholders.
	promised map[string]bool

	instances func() []Instance
	template  func() *Template
}

func newView(s *state) *view {
	v := &view{state: s, ready: s.missing() == nil}
	if !v.ready {
		return v
	}
	v.shut = s.gates()
	v.leaving = make(map[string]bool, len(s.journal.Removals))
	for _, r := range s.journal.Removals {
		v.leaving[r.VM] = true
	}
	v.promised = make(map[string]bool, len(s.journal.Placeholders))
	for _, p := range s.journal.Placeholders {
		v.promised[p.ID] = true
	}
	v.group = v.pinnedGroup()
	v.instances = sync.OnceValue(v.listInstances)
	v.template = sync.OnceValue(v.workerTemplate)
	return v
}

// pinnedGroup pins a bound to the target while its gate is shut. Then
// cluster-autoscaler neither drains for nothing nor goes into backoff, and
// resumes on its next loop after the gate opens.
func (v *view) pinnedGroup() Group {
	g := Group{ID: v.fleet.cluster.ID, Min: v.limits().Min, Max: v.maxTarget(), Target: v.target()}
	// cluster-autoscaler drains while the target is above the minimum, but a
	// placeholder cannot stand in for a worker that must remain.
	live := len(v.journal.live())
	g.Min = max(g.Min, min(max(g.Min, v.recordedFloor()), v.staying())+live)
	// It deletes failed placeholders in mid-loop, and would order them again to
	// meet a minimum that counted them.
	lasting := v.staying() + live
	// From 1.36, one that restarted with us forgets its orders and repeats them.
	// A new order would have had to wait behind the old ones anyway.
	if shutTo(JobGrow, v.shut) != nil || v.resuming {
		g.Min, g.Max = min(g.Min, lasting), g.Target
	}
	if shutTo(JobRemove, v.shut) != nil {
		g.Min, g.Max = lasting, max(g.Max, g.Target)
	} else if v.dipping() && v.healthyProtected() {
		g.Min = lasting - 1
	}
	// A maximum below the minimum would drag that down, and invite drains.
	g.Max = max(g.Max, min(g.Min, g.Target))
	g.Min = min(g.Min, g.Max)
	return g
}

// recordedFloor is how many workers must remain because CKS lowers its size with
// each removal and refuses to reach zero. It exceeds one after a failed growth.
func (s *state) recordedFloor() int {
	if s.journal.Job != nil {
		return 1
	}
	return s.fleet.joined - s.fleet.cluster.Size + 1
}

// maxTarget leaves room for the strays, which count towards the maximum but
// not towards the target.
func (s *state) maxTarget() int {
	strays := 0
	if len(s.fleet.workers) > s.fleet.joined {
		for _, w := range s.fleet.workers {
			if w.node == nil && !slices.Contains(s.journal.Incoming, w.vm.ID) && !s.journal.removing(w.vm.ID) {
				strays++
			}
		}
	}
	return max(s.maxWorkerVMs()-strays, 0)
}

func (v *view) listInstances() []Instance {
	instances := make([]Instance, 0, v.fleet.joined+len(v.journal.Placeholders))
	for _, w := range v.fleet.workers {
		if !w.listed {
			continue
		}
		instance := Instance{ID: w.node.ProviderID, State: InstanceRunning}
		if v.leaving[w.vm.ID] {
			instance.State = InstanceDeleting
		}
		instances = append(instances, instance)
	}
	for _, p := range v.journal.Placeholders {
		instances = append(instances, Instance{ID: p.ID, State: InstanceCreating, Failure: p.Failure})
	}
	return instances
}

// workerNamed returns the worker whose Node this is, or nil. The providerID in
// the reference may predate our patch, but must not contradict the Node.
func (f *fleet) workerNamed(ref NodeRef) *worker {
	w := f.byNode[ref.Name]
	if w == nil || ref.ProviderID == "" || ref.ProviderID == w.node.ProviderID {
		return w
	}
	if id, _ := parseProviderID(ref.ProviderID); id == w.vm.ID {
		return w
	}
	return nil
}

// keptBecause says why cluster-autoscaler must not pick this worker, or "".
func (s *state) keptBecause(w *worker, dipping bool) string {
	if h := s.journal.holdOn(w.vm.ID); h != nil && (h.Blocked || !h.Until.IsZero()) {
		return h.Reason
	}
	if w.misnamed() {
		return "CKS drains by the VM's name, " + w.vm.Name + ", and the Node has another"
	}
	if dipping && !s.dead(w) {
		return "the minimum is lowered for a dead worker, and this one is healthy"
	}
	return ""
}
