package plan

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/internal/journal"
	"github.com/cks-autoscaler/cks-autoscaler/internal/policy"
)

// keepBefore is how long before a window's growth no worker is removed that
// would only be bought again.
const keepBefore = 10 * time.Minute

// scheduled raises the minimum to that of the highest window that is open, or
// whose workers must be asked for by now.
func scheduled(s *State, limits Limits) Limits {
	base := limits.Min
	for _, schedule := range s.Policy.Schedules {
		wanted := min(schedule.MinSize, limits.Max)
		if wanted <= limits.Min {
			continue
		}
		start, _ := schedule.Window(s.Now)
		switch until := start.Sub(s.Now); {
		case until <= LeadFor(s, wanted):
		// The lead shrinks as the workers arrive, and they must stay all the same.
		case until <= lead(s, wanted-base)+keepBefore:
			wanted = min(wanted, Staying(s)+len(s.Journal.Live()))
		default:
			continue
		}
		if wanted > limits.Min {
			limits.Min, limits.MinSource, limits.Schedule = wanted, LimitsFromSchedule, schedule.Name
		}
	}
	return limits
}

// LeadFor is how long it would take from now to have so many Ready workers.
func LeadFor(s *State, workers int) time.Duration { return lead(s, workers-Staying(s)) }

func lead(s *State, more int) time.Duration {
	pace, step := s.Pace, defaultGrowStep
	if s.Inventory.Cluster.ProjectID != "" {
		// Until a growth shows otherwise, a project's keys cannot read the quota.
		step = 1
	}
	if len(pace.Jobs) == 0 {
		for _, o := range s.Journal.Outcomes {
			if o.Kind == journal.Grow && o.Error == "" {
				pace.Jobs = append(pace.Jobs, policy.Growth{Workers: o.Workers, Took: o.EndedAt.Sub(o.StartedAt)})
			}
		}
	}
	return pace.Lead(more, max(cmp.Or(s.Config.MaxGrowStep, pace.Step, step), 1))
}

// PolicyNotices says which parts of the policy have no effect.
func PolicyNotices(s *State) (notices []string) {
	p, limits := s.Policy, BaseLimits(s)
	if limits.Source == LimitsNone {
		if p.MinSize > 0 || len(p.Schedules) > 0 {
			notices = append(notices, "no minimum applies until there is a maximum; set maxSize")
		}
		return notices
	}
	if limits.Source == LimitsFromCKS && p.MaxSize > 0 {
		notices = append(notices, fmt.Sprintf("maxSize is ignored while CKS's autoscaling switch is on; the maximum there is %d", limits.Max))
	}
	if limits.Source == LimitsFromCKS && p.MinSize > 0 && p.MinSize < limits.Min {
		notices = append(notices, fmt.Sprintf("minSize may only raise CKS's minimum of %d while its autoscaling switch is on", limits.Min))
	}
	for _, fault := range p.Above(limits.Max, "the maximum") {
		notices = append(notices, fault.Error())
	}
	return notices
}
