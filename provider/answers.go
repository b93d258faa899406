package provider

import (
	"fmt"
	"strings"
	"time"
)

// Refresh notes that cluster-autoscaler has begun a loop, and fails if the
// provider's answers could not be trusted. It is the one call whose error makes
// cluster-autoscaler skip a loop without forgetting anything.
func (p *Provider) Refresh() error {
	p.autoscalerSeen.set(time.Now().UTC())
	return p.view.Load().problem()
}

func (v *view) problem() error {
	if !v.ready {
		return v.missing()
	}
	if stale := v.staleListingGate(); stale != nil {
		return fmt.Errorf("%w: %s", ErrUnavailable, stale.Reason)
	}
	return nil
}

// Group returns the node group as last known. There is none until the provider
// is ready.
func (p *Provider) Group() (Group, bool) {
	v := p.view.Load()
	return v.group, v.ready
}

// GroupFor returns the group of a worker's Node or of a placeholder.
//
// A Node whose removal was accepted is no longer claimed: cluster-autoscaler
// then does not repeat the request and, from 1.30, keeps the taint when it
// restarts. Nor is a VM claimed under its instance id, which is how
// cluster-autoscaler asks before it deletes one without a drain.
func (p *Provider) GroupFor(ref NodeRef) (Group, bool) {
	v := p.view.Load()
	if !v.ready {
		return Group{}, false
	}
	ours := v.promised[ref.ProviderID]
	if w := v.fleet.workerNamed(ref); w != nil {
		ours = !v.leaving[w.vm.ID]
	} else if rest, ok := strings.CutPrefix(ref.Name, templatePrefix); ok {
		ours = strings.HasPrefix(rest, v.group.ID)
	}
	if !ours {
		return Group{}, false
	}
	return v.group, true
}

// templatePrefix begins the names of the Nodes that cluster-autoscaler
// simulates. They can carry a real Node's providerID.
const templatePrefix = "template-node-for-"

// Instances lists the placeholders, and the workers under the providerID that
// their Nodes carry. The caller must not change the slice.
func (p *Provider) Instances(groupID string) ([]Instance, error) {
	v, err := p.viewOf(groupID)
	if err != nil {
		return nil, err
	}
	return v.instances(), nil
}

// Template describes a new worker. The caller must not change it.
func (p *Provider) Template(groupID string) (Template, error) {
	v, err := p.viewOf(groupID)
	if err != nil {
		return Template{}, err
	}
	if t := v.template(); t != nil {
		return *t, nil
	}
	return Template{}, fmt.Errorf("%w: no worker is Ready, and no worker's offering has been read", ErrUnavailable)
}

func (p *Provider) viewOf(groupID string) (*view, error) {
	v := p.view.Load()
	if !v.ready {
		return nil, v.missing()
	}
	if groupID != v.group.ID {
		return nil, fmt.Errorf("%w %.64q: the only group is %s", ErrUnknownGroup, groupID, v.group.ID)
	}
	return v, nil
}
