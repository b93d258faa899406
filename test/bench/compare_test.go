package bench

import (
	"slices"
	"testing"
	"time"
)

// These sections play both sides in real time, with nothing compressed but the
// wait before an idle worker counts as unneeded.

func TestIdle(t *testing.T) {
	compare(t, 3, func(t *testing.T, s *stage) {
		s.start(t, 3, 5)
		must(t, s.autoscaler.WaitLoops(t.Context(), 1))
		s.Cloud.ForgetHistory()
		began := time.Now()
		await(t, "three minutes of calls", func() bool { return time.Since(began) > 3*time.Minute && len(s.Cloud.Calls()) > 2 })
		rate := perMinute(callTimes(s.Cloud.Calls()))
		idleCalls.record(s.side, rate <= 1, "%.1f a minute", rate)
	})
}

func TestGrowth(t *testing.T) {
	compare(t, 1, func(t *testing.T, s *stage) {
		seen := watch(t, s.Client)
		must(t, s.SetDemand(t.Context(), 1))
		seen.nth(t, 1, podRunning)
		s.start(t, 1, 5)
		must(t, s.SetDemand(t.Context(), 2))
		running := seen.nth(t, 2, podRunning)
		job := s.awaitJobs(t, 2)[0]

		longest := slices.Max(gaps(s.autoscaler.Loops()))
		loopPause.record(s.side, longest < 11*time.Second, "%s", span(longest))

		// From the call on, the time is the simulator's and the scheduler's.
		total, floor := running.Sub(s.asked(t)), running.Sub(job.Submitted)
		share := 100 * (total - floor).Seconds() / floor.Seconds()
		pendingShare.record(s.side, share < 1, "%s, %.2f%% over", span(total), share)
		if s.side == inTree {
			if len(seen.times(nodeNamed)) == 0 {
				providerIDSet.inTree = "never"
			}
			return
		}
		call := job.Submitted.Sub(s.accepted(t)[0])
		growthCall.judge(call <= 4*roundTrip, "%s", span(call))
		named := seen.nth(t, 2, nodeNamed).Sub(seen.nth(t, 3, nodeCreated))
		providerIDSet.judge(named <= time.Second, "%s", span(named))
	})
}

func TestRemoval(t *testing.T) {
	const idle = 10
	// The autoscaler's own pause between its taint and its call.
	const taintDelay = 5 * time.Second
	compare(t, idle+1, func(t *testing.T, s *stage) {
		seen := watch(t, s.Client)
		must(t, s.SetDemand(t.Context(), 1))
		seen.nth(t, 1, podRunning)
		s.start(t, 1, idle+1, "--scale-down-unneeded-time=15s", "--scale-down-delay-after-add=0s")
		jobs := s.awaitJobs(t, 1)
		removalJobs.record(s.side, len(jobs) <= 2, "%d", len(jobs))

		timing := cloudConfig().Timing
		floor := taintDelay + timing.Dispatch + timing.Plan + idle*(timing.Drain+timing.Expunge) + timing.Rules
		took := jobs[len(jobs)-1].Ended.Sub(seen.nth(t, 1, nodeTainted))
		removalTime.record(s.side, took < floor+floor/20, "%s (floor %s)", span(took), span(floor))

		var delays []time.Duration
		for _, job := range jobs {
			if delay, polled := noticedAfter(job, s.Cloud.Calls()); polled {
				delays = append(delays, delay)
			}
		}
		noticed.record(s.side, slices.Max(delays) <= 2*time.Second, "%s", span(slices.Max(delays)))
		if s.side == ours {
			inFirstJob := s.accepted(t)[len(jobs[0].Removed)-1]
			call := jobs[0].Submitted.Sub(inFirstJob) - defaults.RemovalWindow
			removalCall.judge(call <= 4*roundTrip, "%s", span(call))
		}
	})
}
