package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Increase promises delta more workers. A shut gate makes the wish wait, since
// any error would put the group into backoff for minutes.
func (p *Provider) Increase(ctx context.Context, groupID string, delta int) error {
	if delta < 1 {
		return fmt.Errorf("%w: an increase must be positive, not %d", ErrInvalid, delta)
	}
	return p.request(ctx, groupID, func(s *state) error {
		if err := s.accepting(); err != nil {
			return err
		}
		if most := s.maxTarget(); delta > most-s.target() {
			return fmt.Errorf("%w: %d more than %s would exceed the maximum of %d", ErrRefused, delta, count(s.target(), "worker"), most)
		}
		if delta > maxPlaceholders-len(s.journal.Placeholders) {
			return fmt.Errorf("%w: at most %d workers can be on order at once", ErrRefused, maxPlaceholders)
		}
		s.journal.addPlaceholders(delta, s.now)
		return nil
	})
}

// Decrease drops up to -delta placeholders, and never a VM. Asking for more is
// no error: cluster-autoscaler would repeat the call and do nothing else.
func (p *Provider) Decrease(ctx context.Context, groupID string, delta int) error {
	if delta > -1 {
		return fmt.Errorf("%w: a decrease must be negative, not %d", ErrInvalid, delta)
	}
	return p.request(ctx, groupID, func(s *state) error {
		j := &s.journal
		for n := delta; n < 0 && len(j.Placeholders) > 0; n++ {
			// Failed ones first, then the newest, which is least likely ordered.
			i := slices.IndexFunc(j.Placeholders, func(p placeholder) bool { return p.Failure != nil })
			if i < 0 {
				i = len(j.Placeholders) - 1
			}
			j.dropPlaceholder(j.Placeholders[i].ID)
		}
		return nil
	})
}

// Delete drops the placeholders and accepts the removal of the workers, all or
// none. Naming what is already gone, or going, changes nothing.
func (p *Provider) Delete(ctx context.Context, groupID string, nodes []NodeRef) error {
	return p.request(ctx, groupID, func(s *state) error {
		for _, ref := range nodes {
			if err := s.delete(ref); err != nil {
				return err
			}
		}
		return nil
	})
}

// request stores a wish before its call returns.
func (p *Provider) request(ctx context.Context, groupID string, wish func(*state) error) error {
	if _, err := p.viewOf(groupID); err != nil {
		return err
	}
	s, err := p.commit(ctx, wish)
	if err == nil {
		p.log.Info("request accepted", "target", s.target(), "placeholders", len(s.journal.Placeholders), "removals", len(s.journal.Removals))
	}
	return err
}

// accepting fails while the operator wants no change at all.
func (s *state) accepting() error {
	for _, g := range []*Gate{s.pausedGate(), s.noLimitsGate()} {
		if g != nil {
			return fmt.Errorf("%w: %s", ErrRefused, g.Reason)
		}
	}
	return nil
}

func (s *state) delete(ref NodeRef) error {
	if ref.Name == "" {
		return fmt.Errorf("%w: a Node to delete has no name", ErrInvalid)
	}
	if w := s.fleet.workerNamed(ref); w != nil {
		return s.acceptRemoval(w)
	}
	if strings.HasPrefix(ref.ProviderID, placeholderPrefix) {
		s.journal.dropPlaceholder(ref.ProviderID)
		return nil
	}
	if _, exists := s.fleet.byNode[ref.Name]; exists {
		return fmt.Errorf("%w: Node %s is not a worker of this cluster", ErrRefused, ref.Name)
	}
	id, _ := parseProviderID(ref.ProviderID)
	for _, vm := range s.fleet.cluster.VMs {
		if (vm.ID == id || strings.EqualFold(vm.Name, ref.Name)) && !s.journal.removing(vm.ID) {
			return fmt.Errorf("%w: VM %s is removed only as a drained Node, named as such", ErrRefused, vm.Name)
		}
	}
	return nil
}

func (s *state) acceptRemoval(w *worker) error {
	if s.journal.removing(w.vm.ID) {
		return nil
	}
	if err := s.accepting(); err != nil {
		return err
	}
	reason := s.keptBecause(w, false)
	if h := s.journal.holdOn(w.vm.ID); h != nil {
		reason = h.Reason
	}
	if floor := s.floorFor(w); s.staying() <= floor {
		reason = "the group must keep " + count(floor, "worker")
	}
	if reason == "" && s.cfg.DryRun {
		reason = "dry run: would send a job to remove VM " + w.vm.Name
	}
	if reason != "" {
		return fmt.Errorf("%w: Node %s stays: %s", ErrRefused, w.node.Name, reason)
	}
	s.journal.Removals = append(s.journal.Removals, removal{VM: w.vm.ID, Node: w.node.Name, Since: s.now})
	return nil
}
