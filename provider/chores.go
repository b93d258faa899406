package provider

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync"
	"time"
)

const (
	// A pass patches at most patchBatch Nodes, patchWidth at a time, so that a
	// first start on a large cluster delays nothing else for long.
	patchBatch = 100
	patchWidth = 8
	// holdRecheck is how often a Node that could not be drained is looked at again.
	holdRecheck = 30 * time.Second
	// The status is written when it changes, but not more often than statusGap,
	// and at least every statusBeat to show that we are alive.
	statusGap  = time.Second
	statusBeat = 45 * time.Second
)

// chores is the loop that writes to Kubernetes: the settled journal, patches to
// Nodes, Events and the status.
type chores struct {
	*Provider
	// watched is the last journal version that the watch reported.
	watched string
	// tried holds the chores done lately. The cache shows their effect only a
	// little later, and a failing one must not spin.
	tried   map[chore]time.Time
	herald  herald
	status  Status
	written time.Time
	// named collects the Nodes that got a providerID, until the backlog is done.
	named []string
}

// chore identifies one thing to do to one Node.
type chore struct{ kind, subject string }

func newChores(p *Provider) *chores {
	return &chores{Provider: p, tried: map[chore]time.Time{}}
}

func (c *chores) step(ctx context.Context) time.Duration {
	c.choresTick.set(time.Now())
	maps.DeleteFunc(c.tried, func(_ chore, again time.Time) bool { return !time.Now().Before(again) })
	c.followJournal(ctx)

	v := c.view.Load()
	if v.ready && v.unusableJournal() == nil {
		c.setProviderIDs(ctx, v)
		if s, ok := c.storeSettled(ctx); ok {
			c.keep(ctx, s)
			c.restore(ctx, s)
			c.clearLeftoverTaints(ctx, s)
			c.reinspect(ctx)
		}
	}
	if v = c.view.Load(); v.ready {
		c.herald.proclaim(c.Provider, v)
		c.awaited.check(v, c.observer)
	}
	return c.publishStatus(ctx)
}

// due says whether a chore may be tried now, and if so books the attempt.
func (c *chores) due(kind, subject string, every time.Duration) bool {
	key := chore{kind, subject}
	if _, recent := c.tried[key]; recent {
		return false
	}
	c.tried[key] = time.Now().Add(every)
	return true
}

// followJournal reads the journal when someone else has written it. The watch
// is only a hint: it may lag behind our own writes.
func (c *chores) followJournal(ctx context.Context) {
	o, watched := c.snapshot(), c.kube.JournalVersion()
	if o.journalRead && (watched == c.watched || watched == o.record.Version) {
		c.watched = watched
		return
	}
	if o.journalErr != nil && !c.due("read", "journal", tick) {
		return
	}
	if err := c.reloadJournal(ctx); err != nil {
		c.complain(ctx, "cannot fetch the journal", err)
		return
	}
	c.watched = watched
}

// storeSettled writes what settling has changed. Nodes are handed back only on
// the word of a stored journal, which no other provider can then contradict.
func (c *chores) storeSettled(ctx context.Context) (*state, bool) {
	failed := chore{"write", "journal"}
	if _, recent := c.tried[failed]; recent {
		return nil, false
	}
	s, ok := c.update(ctx, func(*state) {})
	if !ok {
		c.tried[failed] = time.Now().Add(tick)
	}
	return s, ok
}

// setProviderIDs writes the bare VM id. The field can be set only once, and
// Apache's cloud controller v1.0.0 deletes a NotReady Node whose id has a prefix.
func (c *chores) setProviderIDs(ctx context.Context, v *view) {
	var batch []*worker
	for _, w := range v.fleet.workers {
		if len(batch) < patchBatch && !c.cfg.DryRun && w.node != nil && w.node.ProviderID == "" && c.due("providerID", w.node.UID, tick) {
			batch = append(batch, w)
		}
	}
	errs := make([]error, len(batch))
	var lanes sync.WaitGroup
	for lane := range min(patchWidth, len(batch)) {
		lanes.Go(func() {
			for i := lane; i < len(batch); i += patchWidth {
				errs[i] = c.kube.SetProviderID(ctx, *batch[i].node, batch[i].vm.ID)
			}
		})
	}
	lanes.Wait()
	for i, w := range batch {
		if errs[i] != nil {
			c.complain(ctx, "cannot set a Node's providerID", errs[i])
			continue
		}
		c.named = append(c.named, w.node.Name)
	}
	if len(batch) == patchBatch {
		c.wakeChores.send()
		return
	}
	c.announceProviderIDs(v)
}

func (c *chores) announceProviderIDs(v *view) {
	named := c.named
	c.named = nil
	if len(named) > maxJobWorkers {
		c.emit(Event{Reason: reasonProviderIDSet, Message: fmt.Sprintf("set providerID on %d Nodes (%s)", len(named), some(named))})
		return
	}
	for _, name := range named {
		if w := v.fleet.byNode[name]; w != nil {
			c.emit(Event{Reason: reasonProviderIDSet, Node: name, Message: fmt.Sprintf("set providerID of Node %s to %s", name, w.vm.ID)})
		}
	}
}

// keep makes the Nodes' annotations say which of them must not be picked.
func (c *chores) keep(ctx context.Context, s *state) {
	dipping := s.dipping()
	for _, w := range s.fleet.workers {
		// Somebody else's protection is not ours to take over, and later to lift.
		if w.node == nil || w.node.protectedByOthers() {
			continue
		}
		reason := s.keptBecause(w, dipping)
		inPlace := w.node.Kept == reason && w.node.Protected == (reason != "")
		if inPlace || !c.due("keep "+reason, w.node.UID, tick) {
			continue
		}
		if err := c.kube.Keep(ctx, *w.node, reason); err != nil {
			c.complain(ctx, "cannot annotate a Node", err)
		}
	}
}

// restore makes the Nodes that were handed back schedulable again.
func (c *chores) restore(ctx context.Context, s *state) {
	for _, h := range s.journal.Holds {
		node := s.fleet.nodeOf(h.VM)
		if !h.Restore || node == nil || !c.due("restore", h.VM, tick) {
			continue
		}
		if err := c.kube.HandBack(ctx, *node, h.Uncordon); err != nil {
			c.complain(ctx, "cannot hand a Node back", err)
			continue
		}
		c.update(ctx, func(s *state) {
			if h := s.journal.holdOn(h.VM); h != nil {
				h.Restore, h.Uncordon = false, false
			}
		})
	}
}

// clearLeftoverTaints does what cluster-autoscaler does once at its start, when
// we may not yet have been ready to claim the Nodes.
func (c *chores) clearLeftoverTaints(ctx context.Context, s *state) {
	started := c.startedAt.Truncate(time.Second)
	for _, w := range s.fleet.workers {
		node := w.node
		if node == nil || !node.Tainted || node.TaintedAt.IsZero() || !node.TaintedAt.Before(started) || c.cfg.DryRun ||
			s.journal.removing(w.vm.ID) || s.journal.holdOn(w.vm.ID) != nil || !c.due("restore", w.vm.ID, tick) {
			continue
		}
		if err := c.kube.HandBack(ctx, *node, false); err != nil {
			c.complain(ctx, "cannot clear a leftover taint", err)
			continue
		}
		c.emit(Event{Reason: reasonHandedBack, Node: node.Name, Message: fmt.Sprintf("cleared a leftover deletion taint from Node %s", node.Name)})
	}
}

// reinspect lifts the blocks and holds whose cause has cleared.
func (c *chores) reinspect(ctx context.Context) {
	v := c.view.Load()
	cleared := func(vm string, every time.Duration) bool {
		if !c.due("inspect", vm, every) {
			return false
		}
		f, err := c.inspect(ctx, v, vm)
		if err != nil {
			c.complain(ctx, "cannot inspect a Node", err)
		}
		return err == nil && f.blocked == ""
	}
	for _, r := range v.journal.Removals {
		if r.Blocked != "" && cleared(r.VM, tick) {
			c.update(ctx, func(s *state) { s.noteFindings(map[string]finding{r.VM: {}}) })
		}
	}
	for _, h := range v.journal.Holds {
		if h.Blocked && cleared(h.VM, holdRecheck) {
			c.update(ctx, func(s *state) {
				if h := s.journal.holdOn(h.VM); h != nil {
					h.Blocked = false
				}
			})
		}
	}
}

func (c *chores) publishStatus(ctx context.Context) time.Duration {
	since := time.Since(c.written)
	if since < statusGap {
		return statusGap - since
	}
	status := c.Status()
	gist := status
	gist.UpdatedAt, gist.Cluster.ListedAt, gist.AutoscalerSeenAt = time.Time{}, time.Time{}, time.Time{}
	if since < statusBeat && reflect.DeepEqual(gist, c.status) {
		return statusBeat - since
	}
	c.written = time.Now()
	if err := c.kube.PublishStatus(ctx, status); err != nil {
		c.complain(ctx, "cannot publish the status", err)
		return tick
	}
	c.status = gist
	return statusBeat
}
