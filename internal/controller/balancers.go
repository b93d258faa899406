package controller

import (
	"context"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/internal/view"
)

// balancersLife is how long we go by one look at the Services.
const balancersLife = time.Minute

// Balancers is a NodeWriter's optional way to take Nodes out of the load balancers.
type Balancers interface {
	HasLoadBalancer(ctx context.Context) (bool, error)
	ExcludeFromBalancers(ctx context.Context, node inventory.Node, excluded bool) error
}

// excludeFromBalancers labels the workers that cluster-autoscaler has tainted,
// for as long as they are. The cloud controller acts on that label at once, but
// on the taint only when something else makes it look.
func (m *marker) excludeFromBalancers(ctx context.Context, v *view.View) {
	balancers, able := m.nodes.(Balancers)
	if !able {
		return
	}
	for _, node := range v.Inventory.Marked {
		_, labelled := node.Labels[inventory.LabelExcluded]
		exclude := node.Tainted && !labelled && v.Inventory.WorkerNamed(inventory.NodeRef{Name: node.Name}) != nil && m.hasLoadBalancer(ctx, balancers)
		include := !node.Tainted && inventory.ExcludedByUs(node)
		if exclude && m.tried.due("exclude", node.UID, tick) || include && m.tried.due("include", node.UID, tick) {
			if err := balancers.ExcludeFromBalancers(ctx, *node, exclude); err != nil {
				m.log.retrying(ctx, "cannot label a Node for the load balancers", err)
			}
		}
	}
}

func (m *marker) hasLoadBalancer(ctx context.Context, balancers Balancers) bool {
	if m.tried.due("list", "services", balancersLife) {
		if found, err := balancers.HasLoadBalancer(ctx); err != nil {
			m.log.retrying(ctx, "cannot look for load balancers", err)
		} else {
			m.balanced = found
		}
	}
	return m.balanced
}
