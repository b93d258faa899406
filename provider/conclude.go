package provider

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const outcomesKept = 10

// conclude ends the job in flight. An empty failure means that it succeeded.
// Unless CloudStack refused the call, the listing must be from after the job.
func (s *state) conclude(failure string) {
	job := s.journal.Job
	what := s.describe(job)
	s.journal.Job = nil
	failure = withHint(failure)
	if job.Kind == JobGrow {
		failure = s.concludeGrowth(job, failure)
	} else {
		failure = s.concludeRemoval(job, failure)
	}

	s.ended = &Outcome{ID: job.ID, Kind: job.Kind, Workers: job.workers(), StartedAt: job.StartedAt, EndedAt: s.now, Error: failure}
	earlier := s.journal.Outcomes[:min(len(s.journal.Outcomes), outcomesKept-1)]
	s.journal.Outcomes = slices.Concat([]Outcome{*s.ended}, earlier)

	event := Event{Reason: reasonJobSucceeded, Message: fmt.Sprintf("job %s to %s succeeded", job.ID, what)}
	if failure != "" {
		event = Event{Reason: reasonJobFailed, Warning: true, Message: fmt.Sprintf("job %s to %s failed: %s", job.ID, what, failure)}
	}
	s.events = slices.Insert(s.events, 0, event)
	// The wishes that waited for this job now meet the gates that it hid.
	s.settle()
}

func (s *state) concludeGrowth(job *job, failure string) string {
	if failure == "" && len(job.Added) == 0 {
		failure = "CKS reported success but added no worker"
	}
	if failure == "" {
		return ""
	}
	s.journal.Incoming = nil
	if limit := refusedAtSize(failure); limit > 0 && limit != s.journal.SizeCap.Nodes {
		// Nothing was changed, so what fits under the cap can still be ordered.
		s.journal.SizeCap = sizeCap{Nodes: limit, Until: s.now.Add(sizeCapLife)}
		return failure
	}
	// Placeholders that waited for a later job would meet the same end.
	s.fail(s.journal.live(), classify(failure))
	return failure
}

func (s *state) concludeRemoval(job *job, failure string) string {
	remains := func(vm string) bool { return s.fleet.byVM[vm] != nil }
	if failure == "" && slices.ContainsFunc(job.Remove, remains) {
		failure = "CKS reported success but still lists the VM"
	}
	if failure == "" {
		s.journal.Backoff = backoff{}
		return ""
	}
	wait := s.backOffRemovals()
	s.journal.Removals = slices.DeleteFunc(s.journal.Removals, func(r removal) bool {
		if !slices.Contains(job.Remove, r.VM) || !remains(r.VM) {
			return false
		}
		// The hold outlasts the gate, so that other workers get their turn first.
		s.handBack(r, hold{Reason: "its removal job failed: " + failure, Uncordon: !r.Cordoned, Until: s.now.Add(2 * wait)})
		return true
	})
	return failure
}

// backOffRemovals shuts the removal gate for a doubling time, which it returns.
func (s *state) backOffRemovals() time.Duration {
	failures := s.journal.Backoff.Failures + 1
	wait := min(firstRemovalBackoff<<min(max(failures-1, 0), 10), maxRemovalBackoff)
	s.journal.Backoff = backoff{Failures: failures, Until: s.now.Add(wait)}
	return wait
}

var sizeCapText = regexp.MustCompile(`Maximum cluster size can not exceed (\d{1,6})\b`)

// refusedAtSize returns the cap that a failure names, or zero.
func refusedAtSize(failure string) int {
	match := sizeCapText.FindStringSubmatch(failure)
	if match == nil {
		return 0
	}
	limit, _ := strconv.Atoi(match[1]) // The pattern admits only what fits.
	return limit
}

// classify goes by text, since every failed job has code 530.
func classify(failure string) Failure {
	switch {
	case strings.Contains(failure, "Resource limits prevent"):
		return Failure{Code: codeQuota, Message: failure, OutOfResources: true}
	case strings.Contains(failure, "insufficient capacity"), strings.Contains(failure, "unable to provision node VM"):
		return Failure{Code: codeCapacity, Message: failure, OutOfResources: true}
	case refusedAtSize(failure) > 0:
		return Failure{Code: codeMaximum, Message: failure, OutOfResources: true}
	}
	return Failure{Code: codeJobFailed, Message: failure}
}

// hints explain the failures whose text hides the cause.
var hints = []struct{ fragment, hint string }{
	{"unable to provision node VM", "an account, project or domain limit was reached, or no host has room"},
	{"unable to update network rules", "look for a firewall or port-forwarding rule of your own on ports 2222 and up"},
	{"failed to remove Kubernetes node", "CKS's kubectl drain failed; it always does with Kubernetes 1.31+ on CloudStack before 4.19.2, and on 4.20.0"},
	{"unable to verify user credentials", "if listings work, this clock is behind CloudStack's by more than the minute for which a scale call is valid"},
	{"cluster service offering not found", "this CloudStack cannot resize a cluster that has only per-role offerings"},
}

func withHint(failure string) string {
	for _, h := range hints {
		if strings.Contains(failure, h.fragment) {
			return fmt.Sprintf("%s (hint: %s)", failure, h.hint)
		}
	}
	return failure
}
