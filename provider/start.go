package provider

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
)

// start sends the next job if one is due, and says when to look again.
func (l *cloudLoop) start(ctx context.Context, v *view) time.Time {
	kind, due, wanted := v.nextJob()
	if !wanted {
		l.setObstacle(nil)
		return time.Now().Add(time.Minute)
	}
	if due = later(due, l.retryAt); time.Now().Before(due) {
		return due
	}

	g, err := l.prepare(ctx, v, kind)
	l.setObstacle(err)
	if err != nil {
		l.complain(ctx, "cannot prepare a job", err)
		l.retryAt = time.Now().Add(tick)
		return l.retryAt
	}
	s, stored := l.update(ctx, func(s *state) {
		// The listing is void if another provider has run a job since we looked.
		if s.journal.lastJobID() == v.journal.lastJobID() && l.cloud.Now().Before(g.expires) {
			s.plan(kind, g)
		}
	})
	if !stored || s.journal.Job == nil || s.journal.Job.ID != g.jobID {
		if next, _, still := l.view.Load().nextJob(); still && next == kind {
			l.retryAt = time.Now().Add(tick)
		}
		return l.retryAt
	}
	l.tracker = newTracker(g.jobID)
	l.send(ctx, s.journal.Job)
	return l.tracker.pollAt
}

// prepare fetches what the planner needs. The listing comes after the other
// CloudStack reads, so that the size in the call is as fresh as it can be.
func (l *cloudLoop) prepare(ctx context.Context, v *view, kind JobKind) (groundwork, error) {
	g := groundwork{jobID: uuid.NewString()}
	var m machines
	if kind == JobGrow {
		var err error
		if g.headroom, m, err = readHeadroom(ctx, l.cloud, v.fleet); len(g.headroom.Unknown) > 0 {
			l.log.Info("the quota is not fully known", "unknown", g.headroom.Unknown, "growStep", v.growStep(g.headroom), "error", err)
		}
	} else if v.fleet.cluster.PerRole {
		m = readMachines(ctx, l.cloud, v.fleet)
	}
	if err := l.list(ctx); err != nil {
		return g, err
	}
	g.expires = l.cloud.Now().Add(callLife).UTC().Truncate(time.Second)

	var err error
	v = l.view.Load()
	if g.pin, err = m.pin(v.fleet.cluster); err != nil {
		return g, err
	}
	if kind == JobRemove && shutTo(JobRemove, v.shut) == nil {
		g.cleared, err = l.clearRemovals(ctx, v)
	}
	if err == nil && g.expires.Sub(l.cloud.Now()) < inspectionTime {
		err = errors.New("the Kubernetes API answers too slowly for a call that is valid for a minute")
	}
	return g, err
}

func (l *cloudLoop) setObstacle(err error) {
	obstacle := ""
	if err != nil {
		obstacle = "no job can be prepared: " + err.Error()
	}
	if l.view.Load().obstacle != obstacle {
		l.observe(func(o *observed) { o.obstacle = obstacle })
	}
}
