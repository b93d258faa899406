// Package provider presents the workers of one CKS cluster as a node group.
//
// Three things are observed: the cluster's listing in CloudStack, the Nodes,
// and the journal of what has been promised. Calls from cluster-autoscaler read
// the view that follows from them, or add a wish to the journal; they never
// wait for CloudStack. docs/design.md shows the packages behind this one.
package provider

import (
	"context"
	"fmt"
	"log/slog"
	"math"

	"github.com/cks-autoscaler/cks-autoscaler/internal/controller"
	"github.com/cks-autoscaler/cks-autoscaler/internal/plan"
)

// Provider is the node group of one CKS cluster.
type Provider struct {
	controller *controller.Controller
}

// New returns a provider that does nothing until Run is called. It heals, follows
// a policy and keeps a history only if given the methods that cloudstack.Client
// and nodes.Client have for that.
func New(cfg Config, cloud Cloud, kube Kubernetes, observer Observer, log *slog.Logger) (*Provider, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	ports := controller.Join(cloud, kube)
	ports.Observer, ports.Log = observer, log
	return &Provider{controller.New(cfg, ports)}, nil
}

// Run works until ctx ends. A job in flight is left to the next start, which
// finds it in the journal.
func (p *Provider) Run(ctx context.Context) { p.controller.Run(ctx) }

// Alive fails if a loop has stopped turning. An outage of CloudStack or
// Kubernetes does not stop them, so it restarts nothing.
func (p *Provider) Alive() error { return p.controller.Alive() }

// Ready fails until the listing, the Nodes, the journal and the policy have all arrived.
func (p *Provider) Ready() error { return p.controller.View().Missing() }

// Status gives an account of the group as it is now.
func (p *Provider) Status() Status { return p.controller.Status() }

// Refresh notes that cluster-autoscaler has begun a loop, and fails if the
// provider's answers could not be trusted. It is the one call whose error makes
// cluster-autoscaler skip a loop without forgetting anything.
func (p *Provider) Refresh() error {
	p.controller.AutoscalerCalled()
	return p.controller.View().Problem()
}

// Group returns the node group as last known. There is none until the provider
// is ready.
func (p *Provider) Group() (Group, bool) {
	v := p.controller.View()
	return v.Group, v.Ready
}

// GroupFor returns the group of a placeholder, or of the Node of a worker whose
// removal has not been accepted.
func (p *Provider) GroupFor(ref NodeRef) (Group, bool) {
	if v := p.controller.View(); v.Claims(ref) {
		return v.Group, true
	}
	return Group{}, false
}

// Instances lists the placeholders, and the workers under the providerID that
// their Nodes carry. The caller must not change the slice.
func (p *Provider) Instances(groupID string) ([]Instance, error) {
	v := p.controller.View()
	if err := v.CheckGroup(groupID); err != nil {
		return nil, err
	}
	return v.Instances(), nil
}

// Template describes a new worker. The caller must not change it.
func (p *Provider) Template(groupID string) (Template, error) {
	v := p.controller.View()
	if err := v.CheckGroup(groupID); err != nil {
		return Template{}, err
	}
	if t := v.Template(); t != nil {
		return *t, nil
	}
	return Template{}, fmt.Errorf("%w: no worker is Ready, and no worker's offering has been read", ErrUnavailable)
}

// Increase promises delta more workers. A shut gate makes the wish wait.
func (p *Provider) Increase(ctx context.Context, groupID string, delta int) error {
	if delta < 1 {
		return fmt.Errorf("%w: an increase must be positive, not %d", ErrInvalid, delta)
	}
	return p.controller.Request(ctx, groupID, func(s *plan.State) error { return plan.Increase(s, delta) })
}

// Decrease drops up to -delta placeholders, and never a VM. Asking for more is
// no error.
func (p *Provider) Decrease(ctx context.Context, groupID string, delta int) error {
	if delta > -1 {
		return fmt.Errorf("%w: a decrease must be negative, not %d", ErrInvalid, delta)
	}
	return p.controller.Request(ctx, groupID, func(s *plan.State) error {
		plan.Decrease(s, -max(delta, -math.MaxInt))
		return nil
	})
}

// Delete drops the placeholders and accepts the removal of the workers, all or
// none. Naming what is already gone, or going, changes nothing.
func (p *Provider) Delete(ctx context.Context, groupID string, nodes []NodeRef) error {
	return p.controller.Request(ctx, groupID, func(s *plan.State) error {
		for _, ref := range nodes {
			if err := plan.Delete(s, ref); err != nil {
				return err
			}
		}
		return nil
	})
}
