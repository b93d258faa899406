package provider_test

import (
	"testing"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/internal/journal"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
)

// removeHalfway has CKS delete a worker's Node, and fail to destroy its VM.
func (s *scene) removeHalfway(worker int) {
	s.t.Helper()
	s.Cluster.InjectJobFault(sim.JobFault{Step: sim.StepExpunge})
	s.must(s.p.Remove(s.node(worker)))
	s.Within(time.Minute, "the Node to go", func() bool { return len(s.WorkerNodes()) < len(s.Cluster.Workers()) })
}

func TestAVMThatOurFailedRemovalLeftWithoutANodeIsRemoved(t *testing.T) {
	play(t, healing("own", 3, sim.Config{}), func(s *scene) {
		others := s.WorkerNodes()[1:]
		s.removeHalfway(0)
		s.awaitSound(5*time.Minute, 2)
		s.wantWorkers(others...)
		s.wantMoves("start-cluster, remove-stray")
	})
}

func TestSuchAVMStaysWhileRemovalIsPausedOrOnceItHasJoinedAgain(t *testing.T) {
	play(t, healing("own", 3, sim.Config{}), func(s *scene) {
		vm := s.vm(0)
		s.removeHalfway(0)
		s.Kube.EditJournal(func(r *provider.JournalRecord) { r.Paused, r.Pause.Only = true, journal.OnlyRemoval })
		s.Pass(10 * time.Minute)
		s.wantLeft("removal is paused")

		s.must(s.Kube.Register(s.t.Context(), vm))
		s.Pass(10 * time.Second)
		s.must(s.Kube.DeleteNode(s.t.Context(), vm.NodeName))
		s.pause(false)
		s.Pass(10 * time.Minute)
		s.wantJobs("-0 failed")
		s.wantLeft("`cks-autoscaler repair` can")
	})
}

func TestSparesThatWereBoughtForAReplacementLeaveTheRecountItsAttempts(t *testing.T) {
	long(t)
	play(t, healing("all", 2, sim.Config{}), func(s *scene) {
		s.Cluster.ForceSize(1)
		s.must(s.Cluster.Break(s.vm(0).ID))
		s.Cluster.InjectJobFault(sim.JobFault{Step: sim.StepDrain})
		s.Within(time.Hour, "a failed replacement", func() bool { return s.failedMoves() == 1 })
		// The first drain after that is a spare's.
		s.Cluster.InjectJobFault(sim.JobFault{Step: sim.StepDrain, Skip: 1})
		s.awaitSound(2*time.Hour, 1)
	})
}

func (s *scene) failedMoves() (n int) {
	for _, move := range s.p.Status().Healing.Log {
		if move.Error != "" {
			n++
		}
	}
	return n
}

func TestWhatKeepsARepairAwayIsNamed(t *testing.T) {
	for want, arrange := range map[string]func(*scene){
		"there is no recount while Node stranger matches no VM": func(s *scene) {
			s.Cluster.ForceSize(2)
			s.Kube.AddNode(provider.Node{Name: "stranger", Ready: true})
		},
		"its job would fail: no firewall rule opens port 2222": func(s *scene) {
			s.deleteRuleAt(2222)
			s.markUnneeded(s.node(1))
			s.must(s.Kube.DeleteNode(s.t.Context(), s.node(0)))
		},
	} {
		play(t, healing("all", 3, sim.Config{}), func(s *scene) {
			arrange(s)
			s.Pass(10 * time.Minute)
			s.wantLeft(want)
		})
	}
}
