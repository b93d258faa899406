// Package provider presents the workers of one CKS cluster as a node group.
//
// Three things are observed: the cluster's listing in CloudStack, the Nodes,
// and the journal of what has been promised. Pure functions turn them into
// answers (view.go), gates (gates.go), a tidied journal (settle.go) and the next
// job (plan.go). Calls from cluster-autoscaler read the current view or add a
// wish to the journal; they never wait for CloudStack.
package provider

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// Cloud is the part of CloudStack that the provider uses.
type Cloud interface {
	// Now is the server's clock, by which calls expire.
	Now() time.Time
	Cluster(ctx context.Context, id string) (cloudstack.Cluster, error)
	Clusters(ctx context.Context) ([]cloudstack.Cluster, error)
	Machines(ctx context.Context, c cloudstack.Cluster, ids []string) ([]cloudstack.Machine, error)
	RootDiskGiB(ctx context.Context, c cloudstack.Cluster, vmID string) (int, error)
	Quota(ctx context.Context, c cloudstack.Cluster) (cloudstack.Quota, error)
	Scale(ctx context.Context, r cloudstack.ScaleRequest) error
	Job(ctx context.Context, id string) (cloudstack.Job, error)
}

// Observer is told what cannot be read from a Status afterwards.
type Observer interface {
	JobEnded(Outcome)
	WorkerReady(sinceRequest time.Duration)
}

// Provider is the node group of one CKS cluster.
type Provider struct {
	cfg       Config
	cloud     Cloud
	kube      Kubernetes
	observer  Observer
	log       *slog.Logger
	startedAt time.Time

	// view is all that readers touch.
	view atomic.Pointer[view]
	// mu guards observed, and is never held across I/O.
	mu       sync.Mutex
	observed observed
	// journalTurn queues the journal's writers, so that parallel deletions do
	// not spend their deadline on conflicts with each other.
	journalTurn chan struct{}

	wakeCloud, wakeChores signal
	cloudTick, choresTick moment
	autoscalerSeen        moment
	complaints            complaints
	awaited               awaited
}

// New returns a provider that does nothing until Run is called.
func New(cfg Config, cloud Cloud, kube Kubernetes, observer Observer, log *slog.Logger) (*Provider, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if cfg.DryRun {
		kube = &rehearsal{Kubernetes: kube}
	}
	now := time.Now()
	p := &Provider{
		cfg: cfg, cloud: cloud, kube: kube, observer: observer, log: log, startedAt: now,
		journalTurn: make(chan struct{}, 1),
		wakeCloud:   make(signal, 1),
		wakeChores:  make(signal, 1),
	}
	p.cloudTick.set(now)
	p.choresTick.set(now)
	p.observe(func(o *observed) { o.journal, o.resuming = newJournal(now), true })
	return p, nil
}

// Run works until ctx ends. A job in flight is left to the next start, which
// finds it in the journal.
func (p *Provider) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { repeat(ctx, p.kube.Changed(), p.observeKubernetes) })
	loops.Go(func() { repeat(ctx, p.wakeCloud, newCloudLoop(p).step) })
	loops.Go(func() { repeat(ctx, p.wakeChores, newChores(p).step) })
	loops.Wait()
}

// Alive fails if a loop has stopped turning. An outage of CloudStack or
// Kubernetes does not stop them, so it restarts nothing.
func (p *Provider) Alive() error {
	if idle := time.Since(p.cloudTick.get()); idle > loopDeadAfter {
		return fmt.Errorf("the CloudStack loop has not turned for %s", idle.Round(time.Second))
	}
	if idle := time.Since(p.choresTick.get()); idle > loopDeadAfter {
		return fmt.Errorf("the Kubernetes loop has not turned for %s", idle.Round(time.Second))
	}
	return nil
}

// Ready fails until the listing, the Nodes and the journal have all arrived.
func (p *Provider) Ready() error {
	return p.view.Load().missing()
}
