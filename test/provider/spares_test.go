package provider_test

import (
	"testing"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
)

// The domain has room for one of the recount's two spares, and its limit cannot be read.
func TestSparesAreGivenBackWhileARecountWaitsForRoom(t *testing.T) {
	play(t, healing("all", 3, sim.Config{DomainQuota: sim.Resources{VMs: 5}}), func(s *scene) {
		kept := s.WorkerNodes()
		s.Cluster.ForceSize(2)
		// By then it has asked more often than a move may fail for any other cause.
		s.Pass(45 * time.Minute)
		s.wantCluster(sim.Running, 2)
		if n := len(s.Cluster.Workers()); n != 3 || s.failedMoves() == 0 {
			t.Fatalf("there are %d worker VMs after %+v", n, s.p.Status().Healing.Log)
		}
		s.liftLimits()
		s.awaitSound(35*time.Minute, 3)
		s.wantWorkers(kept...)
	})
}

func TestAnAlertThatOnlyOurRecountProlongsIsEndedUnderOwn(t *testing.T) {
	play(t, healing("own", 2, sim.Config{DomainQuota: sim.Resources{Volumes: 4}}), func(s *scene) {
		s.must(s.p.Grow(2))
		s.Within(15*time.Minute, "a recount that lacks room", func() bool { return s.failedMoves() == 1 && s.Cluster.Status().State == sim.Running })
		s.Pass(10 * time.Second)
		alerted := s.watchState(sim.Alert)
		s.must(s.Cluster.MigrateVM(s.vm(0).ID, 10*time.Minute))
		s.Pass(10 * time.Minute)
		if s.liftLimits(); !alerted() {
			t.Fatal("the migration raised no Alert")
		}
		s.deleteFailed()
		s.awaitSound(30*time.Minute, 3)
	})
}
