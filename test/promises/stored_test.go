package promises

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/world"
)

const (
	journalName = "cks-autoscaler-journal"
	statusName  = "cks-autoscaler-status"
)

// handover is what a release's provider left behind. Virtual time starts at the
// same instant in every run, so the calls lead the simulator to the same state.
type handover struct {
	At              time.Time
	Journal, Status corev1.ConfigMap
	Cluster         string
	ControlOffering string
	// Workers are all that there have been, oldest first.
	Workers []worker
	Calls   []call
}

type worker struct {
	VM, Node string
	Tainted  bool           `json:",omitempty"`
	Kept     string         `json:",omitempty"`
	Pods     []provider.Pod `json:",omitempty"`
}

// call is a scale call that reached CloudStack.
type call struct {
	At     time.Time
	JobID  string
	Size   int      `json:",omitempty"`
	Remove []string `json:",omitempty"`
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			eachRelease(t, "stored/"+s.name+".json", s.record, func(t *testing.T, path string) {
				h := decode[handover](t, readFile(t, path))
				t.Run("status", h.show)
				t.Run("journal", func(t *testing.T) { s.resume(t, h) })
			})
		})
	}
}

func (s scenario) record(t *testing.T, path string) {
	var (
		h       handover
		journal string
		status  provider.Status
	)
	world.Run(t, scenarioWorld, func(t *testing.T, w *world.World) {
		first, p := w.Cluster.Workers(), w.Start()
		s.reach(t, w, p)
		w.Pass(0)
		p.Crash()
		h.At, h.Cluster, journal, status = time.Now().UTC(), w.Cluster.ID(), w.Kube.Journal().Data, w.Kube.Status()
		h.ControlOffering = controlOffering(w)
		for _, vm := range everyWorker(w, first) {
			node, _ := w.Kube.Node(vm.NodeName)
			h.Workers = append(h.Workers, worker{vm.ID, vm.NodeName, node.Tainted, node.Kept, w.Kube.Pods(vm.NodeName)})
		}
		for _, job := range w.Jobs() {
			c := call{At: job.Submitted.UTC(), JobID: job.ID, Remove: job.Request.NodeIDs}
			if job.Request.Size != nil {
				c.Size = *job.Request.Size
			}
			h.Calls = append(h.Calls, c)
		}
	})
	server := newAPIServer(t)
	_, err := server.client.WriteJournal(t.Context(), journal, "")
	must(t, err)
	must(t, server.client.PublishStatus(t.Context(), status))
	h.Journal, h.Status = server.take(t, journalName), server.take(t, statusName)
	writeJSON(t, path, h)
}

func controlOffering(w *world.World) string {
	vms := w.Cluster.VMs()
	return vms[slices.IndexFunc(vms, func(vm sim.VM) bool { return vm.Role == sim.Control })].Offering.ID
}

func everyWorker(w *world.World, first []sim.VM) []sim.VM {
	all := slices.Clone(first)
	for _, job := range w.Jobs() {
		all = append(all, job.Added...)
	}
	return all
}

func (h handover) show(t *testing.T) {
	shown := leaves(t, output(t, product(t, "status", "--output=json", "--kubeconfig="+newAPIServer(t, h.Status).kubeconfig)))
	for path, want := range leaves(t, h.Status.Data["status.json"]) {
		if got := shown[path]; got != want {
			t.Errorf("status shows %s as %v, and it was stored as %v", path, got, want)
		}
	}
}

func (s scenario) resume(t *testing.T, h handover) {
	journal, err := newAPIServer(t, h.Journal).client.ReadJournal(t.Context())
	must(t, err)
	stored := decode[struct {
		Job      *struct{ ID string }
		Outcomes []provider.Outcome
	}](t, h.Journal.Data["journal.json"])

	world.Run(t, scenarioWorld, func(t *testing.T, w *world.World) {
		first := w.Cluster.Workers()
		h.replay(t, w, journal.Data)
		p := w.Start()
		w.Pass(20 * time.Minute)

		var jobs []int
		var ids []string
		for _, job := range w.Jobs() {
			jobs, ids = append(jobs, len(job.Added)-len(job.Removed)), append(ids, job.ID)
		}
		if calls := w.Cloud.CallCount("scaleKubernetesCluster"); !slices.Equal(jobs, s.jobs) || calls != len(s.jobs) {
			t.Errorf("%d scale calls made the jobs %v, want one call for each of %v", calls, jobs, s.jobs)
		}
		if stored.Job != nil && !slices.Contains(ids, stored.Job.ID) {
			t.Errorf("the job in flight, %s, is not among %s", stored.Job.ID, ids)
		}
		var staying []string
		for i, vm := range everyWorker(w, first) {
			if !slices.Contains(s.removed, i) {
				staying = append(staying, vm.NodeName)
			}
		}
		if got := w.WorkerNodes(); !slices.Equal(got, staying) {
			t.Errorf("the workers are %s, want %s", got, staying)
		}
		for i, vm := range first {
			if node, _ := w.Kube.Node(vm.NodeName); node.Tainted || (node.Kept == "") != (h.Workers[i].Kept == "") {
				t.Errorf("Node %s is tainted (%t) and kept for %q; the release kept it for %q", node.Name, node.Tainted, node.Kept, h.Workers[i].Kept)
			}
		}
		wantRest(t, p.Status(), len(staying), ids, stored.Outcomes)
	})
}

// replay brings a new world to the moment of the handover. Its ids take the place
// of the recorded ones, so that the simulator is free to draw them differently.
func (h handover) replay(t *testing.T, w *world.World, journal string) {
	first := w.Cluster.Workers()
	rename := func(text string) string {
		pairs := []string{h.Cluster, w.Cluster.ID(), h.ControlOffering, controlOffering(w)}
		all := everyWorker(w, first)
		for i, vm := range all[:min(len(all), len(h.Workers))] {
			pairs = append(pairs, h.Workers[i].VM, vm.ID, h.Workers[i].Node, vm.NodeName)
		}
		return strings.NewReplacer(pairs...).Replace(text)
	}
	keys := w.Cloud.Config()
	cloud, err := cloudstack.New(cloudstack.Settings{URL: sim.URL, APIKey: keys.APIKey, SecretKey: keys.SecretKey}, cloudstack.Options{Transport: w.Cloud})
	must(t, err)
	for _, c := range h.Calls {
		w.Pass(time.Until(c.At))
		request := cloudstack.ScaleRequest{ClusterID: w.Cluster.ID(), JobID: c.JobID, Size: c.Size, Expires: c.At.Add(time.Minute)}
		for _, vm := range c.Remove {
			request.NodeIDs = append(request.NodeIDs, rename(vm))
		}
		must(t, cloud.Scale(t.Context(), request))
	}
	w.Pass(time.Until(h.At))
	for _, worker := range h.Workers {
		name := rename(worker.Node)
		w.Kube.SetPods(name, worker.Pods...)
		w.Kube.Edit(name, func(n *provider.Node) {
			n.Tainted, n.Protected, n.Kept = worker.Tainted, worker.Kept != "", worker.Kept
		})
	}
	w.Kube.EditJournal(func(r *provider.JournalRecord) { r.Data = rename(journal) })
}

// wantRest checks that nothing is left to do, and that every job is on record as a success.
func wantRest(t *testing.T, status provider.Status, workers int, jobIDs []string, earlier []provider.Outcome) {
	t.Helper()
	if status.Job != nil || len(status.Placeholders)+len(status.Gates) > 0 || status.Group.Target != workers || status.Cluster.State != "Running" {
		t.Errorf("the provider is not at rest with %d workers: %+v", workers, status)
	}
	var succeeded []string
	for _, outcome := range slices.Backward(status.Outcomes) {
		if outcome.Error == "" {
			succeeded = append(succeeded, outcome.ID)
		}
	}
	if !slices.Equal(succeeded, jobIDs) {
		t.Errorf("the outcomes are %+v, want a success for each of %s", status.Outcomes, jobIDs)
	}
	for _, outcome := range earlier {
		if !slices.Contains(status.Outcomes, outcome) {
			t.Errorf("the stored outcome %+v is not among %+v", outcome, status.Outcomes)
		}
	}
}
