package cloudstack

import (
	"context"
	"errors"
	"slices"
)

// Siblings returns the other clusters of a cluster's owner, which share its quota.
func (c *Client) Siblings(ctx context.Context, cluster Cluster) ([]Cluster, error) {
	scope := []param{{"account", cluster.Account}, {"domainid", cluster.DomainID}}
	if cluster.ProjectID != "" {
		scope = []param{{"projectid", cluster.ProjectID}}
	}
	all, err := list(ctx, c, c.endpoint.Load(), request{command: listClusters, params: scope}, "kubernetescluster", decodeCluster)
	if err == nil && len(all) == 0 {
		err = errors.New("CloudStack lists none of the owner's clusters, not even this one")
	}
	return slices.DeleteFunc(all, func(other Cluster) bool { return other.ID == cluster.ID }), err
}
