package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// observed is what the provider has seen of the world.
type observed struct {
	nodes    []Node
	nodesErr error

	// fleet is nil until the first listing.
	fleet *fleet
	// listedAt is when the request for the listing was sent.
	listedAt time.Time
	listErr  error
	// stateSince is when the cluster was first seen in its present state with no
	// job of ours.
	stateSince time.Time
	// promptedAt is when a Node last suggested that the listing is out of date.
	promptedAt time.Time
	// shape is a worker VM's offering, or zero.
	shape cloudstack.Machine
	// obstacle is why the last job could not be prepared.
	obstacle string
	// resuming holds until the growth that predates this process, if any, is over.
	resuming bool

	journal     journal
	record      JournalRecord
	journalRead bool
	// journalErr is why the journal could not be fetched; journalFault, why what
	// was fetched cannot be used.
	journalErr, journalFault error
	// writeErr is why the last write of the journal failed.
	writeErr error
}

// missing says which of the three sources has not arrived yet.
func (o *observed) missing() error {
	waitingFor := func(what string, cause error) error {
		if cause == nil {
			return fmt.Errorf("%w: waiting for %s", ErrUnavailable, what)
		}
		return fmt.Errorf("%w: waiting for %s: %w", ErrUnavailable, what, cause)
	}
	switch {
	case o.nodes == nil:
		return waitingFor("the Nodes", o.nodesErr)
	case o.fleet == nil:
		return waitingFor("the first listing of the CKS cluster", o.listErr)
	case !o.journalRead:
		return waitingFor("the journal", o.journalErr)
	}
	return nil
}

// prompted says that a Node has changed in a way that the listing may not show.
func (o *observed) prompted() bool { return !o.promptedAt.IsZero() }

// state is the input of every decision: the world at one moment, and a private
// copy of the journal. What a decision has to announce collects here until the
// journal is written.
type state struct {
	observed
	cfg Config
	now time.Time

	events   []Event
	arrivals []arrival
	ended    *Outcome
}

// arrival is a placeholder that became a worker.
type arrival struct {
	vm          string
	requestedAt time.Time
}

func newState(o observed, cfg Config, now time.Time) *state {
	s := &state{observed: o, cfg: cfg, now: now}
	s.journal = o.journal.clone()
	if s.missing() == nil {
		s.settle()
	}
	return s
}

// unusableJournal says why the journal must be neither acted on nor written.
func (s *state) unusableJournal() error {
	if s.journalFault == nil && s.journal.Cluster != "" && s.journal.Cluster != s.fleet.cluster.ID {
		return errors.New("it belongs to CKS cluster " + s.journal.Cluster)
	}
	return s.journalFault
}

// limits follow CKS while its switch is on, as they did for the in-tree provider.
func (s *state) limits() Limits {
	if c := s.fleet.cluster; c.Autoscaling && c.MinSize > 0 && c.MaxSize >= c.MinSize {
		return Limits{Min: c.MinSize, Max: c.MaxSize, Source: LimitsFromCKS}
	}
	if s.cfg.Max > 0 {
		return Limits{Min: s.cfg.Min, Max: s.cfg.Max, Source: LimitsFromFlag}
	}
	return Limits{Min: s.target(), Max: s.target(), Source: LimitsNone}
}

// staying counts the workers that have a Node and are not being removed.
func (s *state) staying() int {
	n := s.fleet.joined
	for _, r := range s.journal.Removals {
		if s.fleet.nodeOf(r.VM) != nil {
			n--
		}
	}
	return n
}

func (s *state) target() int { return s.staying() + len(s.journal.Placeholders) }

// maxWorkerVMs is the most worker VMs that the limits and CKS's own cap allow.
func (s *state) maxWorkerVMs() int {
	most := s.limits().Max
	if s.journal.SizeCap.Nodes > 0 {
		external := 0
		for _, vm := range s.fleet.cluster.VMs {
			if vm.External {
				external++
			}
		}
		most = min(most, s.journal.SizeCap.Nodes-s.fleet.cluster.ControlNodes-external)
	}
	return most - len(s.fleet.unclear)
}

// observe changes what is known, makes the next view and wakes the loops.
func (p *Provider) observe(change func(*observed)) {
	p.mu.Lock()
	change(&p.observed)
	s := newState(p.observed, p.cfg, time.Now().UTC())
	if s.resuming && s.missing() == nil && !s.journal.growing() {
		s.resuming, p.observed.resuming = false, false
	}
	p.view.Store(newView(s))
	p.mu.Unlock()
	p.wakeCloud.send()
	p.wakeChores.send()
}

// snapshot returns what is known, with the journal as it is stored.
func (p *Provider) snapshot() observed {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.observed
}

// observeKubernetes does no I/O, so that the view follows the Nodes and the
// clock whatever else is slow.
func (p *Provider) observeKubernetes(context.Context) time.Duration {
	nodes, err := p.kube.Nodes()
	p.observe(func(o *observed) {
		o.nodesErr = err
		if err != nil || o.nodes != nil && sameSlice(o.nodes, nodes) {
			return
		}
		o.nodes = nodes
		if nodes == nil {
			o.nodes = []Node{}
		}
		if before := o.fleet; before != nil {
			o.fleet = newFleet(before.cluster, o.nodes)
			if suggestsListing(before, o.fleet, o.journal.Job != nil) {
				o.promptedAt = time.Now()
			}
		}
	})
	return tick
}

func sameSlice(a, b []Node) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// suggestsListing says whether the Nodes hint at a change in CloudStack: a new
// Node that no known VM explains or, outside our own jobs, a Node that left or failed.
func suggestsListing(before, after *fleet, ownJob bool) bool {
	for _, stranger := range after.strangers {
		if _, seen := before.byNode[stranger.Node]; !seen {
			return true
		}
	}
	return !ownJob && (len(after.members) < len(before.members) || after.notReady > before.notReady)
}
