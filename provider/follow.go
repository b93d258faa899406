package provider

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

const (
	firstPoll = 400 * time.Millisecond
	slowPoll  = 5 * time.Second
	// Once the Nodes show that a job's work is done, CKS needs one more of its
	// 15-second checks and a little tidying. Polls are quick for that long.
	quickPoll = 1800 * time.Millisecond
	quickFor  = 25 * time.Second
)

// tracker is what this process knows of the job in flight, beyond the journal.
type tracker struct {
	jobID  string
	pollAt time.Time
	delay  time.Duration
	// doneAt is when the Nodes first showed the job's work done.
	doneAt time.Time
	// taken says that the server is known to have the job.
	taken bool
	// sendErr is how the last attempt to send the call ended.
	sendErr error
	verdict *verdict
}

// verdict is how a job ended.
type verdict struct {
	// failure is empty if the job succeeded.
	failure string
	// refused says that CloudStack turned down our only attempt to send it.
	refused bool
	// blind says that the job cannot be polled, so the cluster's state must tell
	// whether it is over.
	blind bool
}

func newTracker(jobID string) tracker { return tracker{jobID: jobID, delay: firstPoll} }

// follow polls the job when that is due, and says when to look again.
func (l *cloudLoop) follow(ctx context.Context, v *view) time.Time {
	job, t := v.journal.Job, &l.tracker
	if t.jobID != job.ID {
		*t = newTracker(job.ID)
		l.log.Info("resuming a job from the journal", "job", job.ID, "kind", job.Kind)
	}
	if t.doneAt.IsZero() && v.workDone() {
		t.doneAt = time.Now()
		t.pollAt = earlier(t.pollAt, t.doneAt.Add(firstPoll))
	}
	if time.Now().Before(t.pollAt) {
		return t.pollAt
	}
	t.delay = min(3*t.delay, slowPoll)
	wait := t.delay
	if time.Since(t.doneAt) < quickFor {
		wait = min(wait, quickPoll)
	}
	t.pollAt = time.Now().Add(wait)

	if t.verdict == nil {
		l.poll(ctx, job)
	}
	if t.verdict != nil {
		l.finish(ctx, job)
	}
	return t.pollAt
}

// workDone says that the Nodes are as the job in flight will leave them.
func (s *state) workDone() bool {
	job := s.journal.Job
	if job.Kind == JobGrow {
		return s.readySurplus()+s.fleet.cluster.Size >= job.Size
	}
	return s.progress() == job.workers()
}

func (l *cloudLoop) poll(ctx context.Context, job *job) {
	t := &l.tracker
	// Only an answer to a question asked after the expiry is final.
	expired := l.cloud.Now().After(job.Expires.Add(expiryMargin))
	result, err := l.cloud.Job(ctx, job.ID)
	if err == nil {
		t.taken = true
		switch result.State {
		case cloudstack.JobSucceeded:
			t.verdict = &verdict{}
		case cloudstack.JobFailed:
			t.verdict = &verdict{failure: result.Text}
		case cloudstack.JobPending:
		}
		return
	}
	switch kind := cloudstack.KindOf(err); {
	case kind == cloudstack.NotFound && expired:
		t.verdict = &verdict{failure: "CloudStack does not know the job, and the call has expired"}
		if t.sendErr != nil {
			t.verdict.failure += ": " + t.sendErr.Error()
		}
	case kind == cloudstack.NotFound && !t.taken:
		l.resend(ctx, job)
	case isDenial(err) && expired:
		t.verdict = &verdict{failure: "its result cannot be read: " + err.Error(), blind: true}
	default:
		t.slowDown(err)
		l.complain(ctx, "cannot poll the job; it may well be running", err)
	}
}

// slowDown honours the wait that a throttling server asks for.
func (t *tracker) slowDown(err error) {
	if failure, ok := errors.AsType[*cloudstack.Error](err); ok {
		t.pollAt = later(t.pollAt, time.Now().Add(min(failure.RetryAfter, time.Minute)))
	}
}

// send makes the scale call. The journal must already count this attempt.
func (l *cloudLoop) send(ctx context.Context, job *job) {
	t := &l.tracker
	t.sendErr = l.cloud.Scale(ctx, job.request(l.clusterID))
	t.pollAt = time.Now().Add(t.delay)
	if t.sendErr == nil {
		t.taken = true
		return
	}
	final := []cloudstack.Kind{cloudstack.Authentication, cloudstack.Role, cloudstack.Permission, cloudstack.BadParameter, cloudstack.NotFound}
	// The refusal of a later attempt says nothing about the earlier ones.
	if job.Sends == 1 && slices.Contains(final, cloudstack.KindOf(t.sendErr)) {
		t.verdict, t.pollAt = &verdict{failure: t.sendErr.Error(), refused: true}, time.Now()
		return
	}
	t.slowDown(t.sendErr)
	l.complain(ctx, "the scale call was not confirmed; asking for its job", t.sendErr)
}

// resend repeats the very same call, whose job id the server takes only once,
// as long as the reasons for it still hold.
func (l *cloudLoop) resend(ctx context.Context, sent *job) {
	if !l.cloud.Now().Before(sent.Expires) || l.list(ctx) != nil {
		return
	}
	v := l.view.Load()
	for _, vm := range sent.Remove {
		if f, err := l.inspect(ctx, v, vm); err != nil || !f.goes() {
			return
		}
	}
	var again *job
	_, stored := l.update(ctx, func(s *state) {
		again = nil
		if current := s.journal.Job; current != nil && current.ID == sent.ID && s.stillSound(current) {
			counted := *current
			counted.Sends++
			s.journal.Job, again = &counted, &counted
		}
	})
	if stored && again != nil {
		l.send(ctx, again)
	}
}

// stillSound says that a job that has not begun would pass the gates again.
func (s *state) stillSound(job *job) bool {
	idle := *s
	idle.journal.Job = nil
	if s.fleet.cluster.Size != job.FromSize || shutTo(job.Kind, idle.gates()) != nil {
		return false
	}
	if job.Kind == JobGrow {
		return len(s.fleet.workers)+job.workers() <= s.maxWorkerVMs()
	}
	return !slices.ContainsFunc(job.Remove, func(vm string) bool {
		w := s.fleet.byVM[vm]
		return w == nil || s.fleet.joined-job.workers() < s.floorFor(w)
	})
}

// finish lists the cluster as the job left it, and concludes the job.
func (l *cloudLoop) finish(ctx context.Context, job *job) {
	t := &l.tracker
	end := *t.verdict
	if !end.refused && l.list(ctx) != nil {
		return
	}
	if end.blind && l.view.Load().fleet.cluster.State == stateScaling {
		t.verdict, t.pollAt = nil, time.Now().Add(unsettledInterval)
		return
	}
	s, stored := l.update(ctx, func(s *state) {
		current := s.journal.Job
		// Another provider's attempt may have got through where ours was refused.
		if current != nil && current.ID == job.ID && (!end.refused || current.Sends == 1) {
			s.conclude(end.failure)
		}
	})
	if stored && s.journal.Job != nil {
		t.verdict = nil
	}
}
