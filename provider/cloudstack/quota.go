package cloudstack

import (
	"context"
	"strconv"
	"strings"
)

// Quota is what a cluster's owner may still use. Domain limits do not show in it.
type Quota struct{ VMs, CPUs, MemoryMiB, Volumes, StorageGiB, GPUs Available }

// Available is the room left under one limit.
type Available struct {
	Known, Unlimited bool
	// Amount is 0 for an owner at or over the limit.
	Amount int64
}

// Quota reads the limits of the project or account that owns the cluster. If
// the listing leaves the owner out, nothing is Known.
func (c *Client) Quota(ctx context.Context, cluster Cluster) (Quota, error) {
	req, key := request{params: []param{{"details", "resource"}, listAll}}, "project"
	switch {
	case cluster.ProjectID != "":
		req.command = listProjects
		req.params = append(req.params, param{"id", cluster.ProjectID})
	case cluster.Account != "" && cluster.DomainID != "":
		req.command, key = listAccounts, "account"
		req.params = append(req.params, param{"name", cluster.Account}, param{"domainid", cluster.DomainID})
	default:
		return Quota{}, nil
	}
	owners, err := list(ctx, c, c.endpoint.Load(), req, key, decodeOwner)
	if err != nil {
		return Quota{}, err
	}
	for _, o := range owners {
		if o.owns(cluster) {
			return Quota{
				VMs: Available(o.VMs), CPUs: Available(o.CPUs), MemoryMiB: Available(o.Memory),
				Volumes: Available(o.Volumes), StorageGiB: Available(o.Storage), GPUs: Available(o.GPUs),
			}, nil
		}
	}
	return Quota{}, nil
}

// owner is an account or a project.
type owner struct {
	ID       name `json:"id"`
	Name     name `json:"name"`
	DomainID name `json:"domainid"`
	VMs      room `json:"vmavailable"`
	CPUs     room `json:"cpuavailable"`
	Memory   room `json:"memoryavailable"`
	Volumes  room `json:"volumeavailable"`
	Storage  room `json:"primarystorageavailable"`
	GPUs     room `json:"gpuavailable"`
}

func decodeOwner(d *decoder) (owner, error) {
	var o owner
	err := d.value(&o)
	return o, err
}

// owns is needed because an admin's listing includes the namesakes of an
// account in the domains below its own.
func (o owner) owns(cluster Cluster) bool {
	if cluster.ProjectID != "" {
		return o.ID.String() == cluster.ProjectID
	}
	return o.Name.String() == cluster.Account && o.DomainID.String() == cluster.DomainID
}

type room Available

func (r *room) UnmarshalJSON(data []byte) error {
	s := scalar(data)
	if strings.EqualFold(s, "Unlimited") {
		*r = room{Known: true, Unlimited: true}
	} else if amount, err := strconv.ParseInt(s, 10, 64); err == nil {
		// Here -1 is one over the limit, and not CloudStack's usual "no limit".
		*r = room{Known: true, Amount: max(amount, 0)}
	}
	return nil
}
