package promises

import (
	"testing"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/world"
)

// Every scenario starts with four workers.
var scenarioWorld = world.Options{Cloud: sim.Config{Seed: 1}, Cluster: sim.ClusterSpec{Workers: 4}}

// scenario is a moment at which a release's provider is replaced.
type scenario struct {
	name string
	// reach takes the release's provider to that moment.
	reach func(t *testing.T, w *world.World, p *world.Process)
	// jobs are those of both providers together, by the workers added or removed.
	jobs []int
	// removed are the workers that must go, by age.
	removed []int
}

var scenarios = []scenario{
	{name: "at-rest", jobs: []int{+1, -1}, removed: []int{0}, reach: func(t *testing.T, w *world.World, p *world.Process) {
		must(t, p.Grow(1))
		w.Pass(10 * time.Minute)
		must(t, p.Remove(w.WorkerNodes()[0]))
		w.Pass(10 * time.Minute)
	}},
	{name: "growth-unsent", jobs: []int{+2}, reach: func(t *testing.T, w *world.World, p *world.Process) {
		w.Cloud.InjectHTTPFault(sim.HTTPFault{Command: "scaleKubernetesCluster", Kind: sim.HungRequest})
		must(t, p.Grow(2))
		w.Within(time.Minute, "the call", func() bool { return w.Cloud.CallCount("scaleKubernetesCluster") > 0 })
	}},
	{name: "mid-growth", jobs: []int{+2, +1}, reach: func(t *testing.T, w *world.World, p *world.Process) {
		must(t, p.Grow(2))
		w.Within(time.Hour, "a new VM", func() bool { return len(p.Status().Workers) > 4 })
		must(t, p.Grow(1))
	}},
	{name: "mid-removal", jobs: []int{-2, -1}, removed: []int{0, 1, 3}, reach: func(t *testing.T, w *world.World, p *world.Process) {
		nodes := w.WorkerNodes()
		must(t, p.Remove(nodes[0]))
		must(t, p.Remove(nodes[1]))
		w.Within(time.Hour, "a VM to go", func() bool { return len(w.Cluster.Workers()) < 4 })
		must(t, p.Remove(nodes[3]))
	}},
	{name: "removal-handed-back", reach: func(t *testing.T, w *world.World, p *world.Process) {
		node := w.WorkerNodes()[2]
		must(t, p.Remove(node))
		w.Kube.SetPods(node, provider.Pod{Namespace: "default", Name: "bare", Unmanaged: true})
		w.Within(time.Hour, "the Node to be kept", func() bool {
			n, _ := w.Kube.Node(node)
			return n.Kept != ""
		})
	}},
}
