package plan

import (
	"cmp"
	"slices"

	"github.com/cks-autoscaler/cks-autoscaler/internal/diagnose"
	"github.com/cks-autoscaler/cks-autoscaler/internal/heal"
	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/internal/journal"
)

// repairJob is the scale job of a repair.
func repairJob(allowed func(*State, *journal.Run, Reading) bool) step {
	st := scaleJob{
		allowed: allowed,
		nearlyDone: func(s *State, run *journal.Run) bool {
			return !run.Grows() && !slices.ContainsFunc(run.Victims, func(vm string) bool {
				w := s.Inventory.Worker(vm)
				return w != nil && (w.Node != nil || s.Inventory.StandIn(nodeName(w.VM)) != nil)
			})
		},
		missed: func(s *State, run *journal.Run) string {
			if run.Attempts == 0 || slices.ContainsFunc(run.Victims, s.Inventory.Lists) || run.Grows() && len(run.Added) == 0 {
				return "CKS reported success but the VMs are not as it was asked"
			}
			return ""
		},
	}.step()
	st.end = func(s *State, run *journal.Run, r Reading, failure string) {
		rememberJob(s, run, r.Result, failure)
		s.Journal.Incoming = slices.DeleteFunc(s.Journal.Incoming, func(vm string) bool {
			return slices.Contains(run.Added, vm) && (failure != "" || givenUp(s, vm))
		})
		if run.Kind == kindOf(heal.Replace) && !s.Inventory.Lists(run.Subject) {
			s.Journal.Owed++
		}
	}
	return st
}

var makeStandIns = step{
	name: "stand-in", precondition: stillPlanned, done: afterItsWrite,
	action: func(s *State, run *journal.Run, _ Reading) Write {
		var write MakeStandIns
		for _, vm := range run.Victims {
			if w := s.Inventory.Worker(vm); w != nil && w.Node == nil {
				write.Names = append(write.Names, nodeName(w.VM))
			}
		}
		return write
	},
}

// victimsAreEmpty is the last look before a job that takes VMs whatever runs on them.
func victimsAreEmpty(s *State, run *journal.Run, r Reading) bool {
	for _, vm := range run.Victims {
		in, made := r.Inspections[vm], s.Journal.Repairs.MadeOf(vm)
		spare := made != nil && made.Spare
		if spare && len(in.Pods) > 0 {
			// It has become a worker like any other.
			made.Spare, made.Joined = false, true
		}
		if !empty(in) || !spare && !inventory.IsStandIn(*in.Node) {
			return false
		}
	}
	return stillPlanned(s, run, r) && leavesTotals(s, run)
}

// empty says that a Node exists, takes no pod, and has none that would hold up a drain.
func empty(in inventory.Inspection) bool {
	return in.Node != nil && inventory.Closed(in.Node) && !slices.ContainsFunc(in.Pods, func(p inventory.Pod) bool { return !p.Finished || p.HasFinalizers })
}

func leavesTotals(s *State, run *journal.Run) bool {
	return cmp.Or(run.Size, run.FromSize-len(run.Victims)) >= diagnose.LeastSize(s.Inventory.Cluster, s.WorkerOffering)
}
