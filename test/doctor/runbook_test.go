package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/wait"
)

// manual runs the first command line of docs/troubleshooting.md that holds the text.
func (s *scene) manual(text string, env ...string) string {
	s.t.Helper()
	page, err := os.ReadFile(filepath.Join(s.Root, "docs", "troubleshooting.md"))
	s.must(err)
	line := regexp.MustCompile(`(?m)^ *(kubectl|echo) .*` + regexp.QuoteMeta(text) + `.*$`).Find(page)
	if line == nil {
		s.t.Fatalf("the manual has no command with %q", text)
	}
	return s.shell(string(line), env...)
}

func TestTheRunbookRemovesAStray(t *testing.T) {
	s := twoWorkers(t)
	s.failJob(sim.JobFault{Step: sim.StepAttachISO}, 3)
	stray := s.worker(2)
	s.startProvider("--nodes=1:5")
	s.waitStatus("the Alert", shut("cluster-state"))
	wait.For(t, "the stray's Event", func() error {
		if events := s.manual("source=cks-autoscaler"); !strings.Contains(events, "StrayWorker") {
			return fmt.Errorf("%s", events)
		}
		return nil
	})

	s.manual("paused=true")
	s.waitStatus("the pause", func(s provider.Status) bool { return s.Paused })
	s.must(s.finish(s.Cluster.Start()))
	s.manual("kind: Node", "NODE="+stray.NodeName)
	s.paste(s.doctor().want("cluster-state", "fail", "size 2"))
	s.must(s.finish(s.Cluster.Remove(stray.ID)))
	s.manual("paused-")

	s.waitStatus("every gate to open", func(s provider.Status) bool { return len(s.Gates) == 0 && len(s.Workers) == 2 })
	r := s.doctor()
	r.want("cluster-state", "ok", "size 2 and 3 VMs")
	r.want("provider-ids", "ok")
}

func TestTheRunbookFreesADeadWorkerForRemoval(t *testing.T) {
	s := twoWorkers(t)
	s.must(s.SetDemand(t.Context(), 2))
	_, err := s.WaitDemand(t.Context(), 2, 0)
	s.must(err)
	dead := s.worker(1)
	s.must(s.Kube.SetReady(t.Context(), dead.NodeName, false))
	// The pod's replacement must not land on the Node before it is tainted.
	s.kubectl("wait", "--timeout=3m", "--for=jsonpath={.spec.taints[0].key}", "node/"+dead.NodeName)

	s.manual("--force", "NODE="+dead.NodeName)
	s.must(s.finish(s.Cluster.Remove(dead.ID)))
	s.doctor().want("gates", "ok")
}
