package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// commitAttempts bounds the retries against another writer.
const commitAttempts = 5

// commit applies change to the settled state and stores the journal, on
// condition that nobody else has written it since we read it. After a conflict
// change runs again, on the other writer's journal. It returns the state that
// was stored.
func (p *Provider) commit(ctx context.Context, change func(*state) error) (*state, error) {
	release, err := p.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	for range commitAttempts {
		// Only a write can show that writing works again.
		o := p.snapshot()
		probing := o.writeErr != nil
		o.writeErr = nil
		s := newState(o, p.cfg, time.Now().UTC())
		if err := s.missing(); err != nil {
			return nil, err
		}
		if s.unusableJournal() != nil {
			return nil, fmt.Errorf("%w: %s", ErrRefused, s.journalGate().Reason)
		}
		if err := change(s); err != nil {
			return nil, err
		}
		s.journal.Cluster = s.fleet.cluster.ID
		err := p.store(ctx, s, probing)
		if err == nil {
			p.announce(s)
			return s, nil
		}
		if errors.Is(err, ErrConflict) {
			err = p.fetchJournal(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: writing the journal: %w", ErrUnavailable, err)
		}
	}
	return nil, fmt.Errorf("%w: %w, %d times in a row; is a second provider running?", ErrUnavailable, ErrConflict, commitAttempts)
}

// update is commit for a change that cannot fail, made by a loop that will try again.
func (p *Provider) update(ctx context.Context, change func(*state)) (*state, bool) {
	s, err := p.commit(ctx, func(s *state) error {
		change(s)
		return nil
	})
	if err != nil {
		p.complain(ctx, "cannot update the journal", err)
	}
	return s, err == nil
}

func (p *Provider) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case p.journalTurn <- struct{}{}:
		return func() { <-p.journalTurn }, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: waiting to write the journal: %w", ErrUnavailable, ctx.Err())
	}
}

func (p *Provider) store(ctx context.Context, s *state, evenUnchanged bool) error {
	data, err := s.journal.encode()
	if err != nil || data == s.record.Data && !evenUnchanged {
		return err
	}
	record, err := p.kube.WriteJournal(ctx, data, s.record.Version)
	if err == nil {
		p.observe(func(o *observed) { o.journal, o.record, o.writeErr = s.journal.clone(), record, nil })
	} else if !errors.Is(err, ErrConflict) && !errors.Is(ctx.Err(), context.Canceled) {
		p.observe(func(o *observed) { o.writeErr = err })
	}
	return err
}

// fetchJournal adopts the stored journal. The caller holds the turn.
func (p *Provider) fetchJournal(ctx context.Context) error {
	record, err := p.kube.ReadJournal(ctx)
	if err != nil {
		p.observe(func(o *observed) { o.journalErr = err })
		return err
	}
	p.observe(func(o *observed) {
		o.record, o.journalRead, o.journalErr, o.journalFault = record, true, nil, nil
		if strings.TrimSpace(record.Data) == "" {
			// Deleting the journal does not call a job back, so we keep what we
			// know, unless it was another cluster's.
			if o.fleet != nil && o.journal.Cluster != o.fleet.cluster.ID {
				o.journal = newJournal(time.Now())
			}
			return
		}
		stored, err := parseJournal(record.Data)
		if err != nil {
			o.journalFault = err
			return
		}
		o.journal = stored
	})
	return nil
}

// reloadJournal is fetchJournal for a caller that does not hold the turn.
func (p *Provider) reloadJournal(ctx context.Context) error {
	release, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	return p.fetchJournal(ctx)
}

// announce reports what a stored change brought about.
func (p *Provider) announce(s *state) {
	for _, e := range s.events {
		p.emit(e)
	}
	if s.ended != nil {
		p.observer.JobEnded(*s.ended)
	}
	p.awaited.add(s.arrivals)
}
