package controller

import (
	"context"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/internal/heal"
	"github.com/cks-autoscaler/cks-autoscaler/internal/plan"
	"github.com/cks-autoscaler/cks-autoscaler/internal/view"
)

// `cks-autoscaler repair` runs a controller of its own on the provider's journal. It
// only heals, and writes nothing until it has the lease.

// examInterval keeps what the person is shown up to date.
const examInterval = time.Minute

// Attend must be called before Run. abandoned is a provider's word that no job is behind Scaling,
// and started is when the cluster was started, if it has just been.
func (c *Controller) Attend(id string, abandoned bool, started time.Time) {
	c.seen.change(func(o *plan.Observed) { o.Attendance.ID, o.Seen.Abandoned, o.Seen.Started = id, abandoned, started })
}

// Agree records the person's yes.
func (c *Controller) Agree(moves []heal.Move) {
	c.seen.change(func(o *plan.Observed) { o.Attendance.Agreed = moves })
}

// Change stores a change to the journal, such as taking the lease.
func (c *Controller) Change(ctx context.Context, change func(*plan.State) error) error {
	_, err := c.store.commit(ctx, change)
	return err
}

func (c *Controller) examineForAPerson(ctx context.Context, v *view.View) {
	if plan.Sound(v.State) || !v.RightsRead || time.Since(v.Exam.At) < examInterval || time.Now().Before(c.executor.retryAt) {
		return
	}
	_, err := c.executor.reader.read(ctx, func(*plan.State) plan.Needs { return plan.Needs{Exam: true, Firewall: true} }, false)
	if c.executor.setObstacle(err); err != nil {
		c.executor.retryAt = time.Now().Add(tick)
	}
}

func (c *Controller) markForAPerson(ctx context.Context, v *view.View) {
	if !v.Ready || v.UnusableJournal() != nil || !plan.InCharge(v.State) {
		return
	}
	if s, stored := c.store.update(ctx, func(*plan.State) {}); stored {
		c.standIns.mark(ctx, s)
	}
}
