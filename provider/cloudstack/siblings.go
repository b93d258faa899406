package cloudstack

import (
	"context"
	"slices"
)

// Siblings returns the other clusters of a cluster's owner, which share its quota.
func (c *Client) Siblings(ctx context.Context, cluster Cluster) ([]Cluster, error) {
	scope := []param{{"account", cluster.Account}, {"domainid", cluster.DomainID}}
	if cluster.ProjectID != "" {
		scope = []param{{"projectid", cluster.ProjectID}}
	}
	all, err := list(ctx, c, c.endpoint.Load(), request{command: listClusters, params: scope}, "kubernetescluster", decodeCluster)
	return slices.DeleteFunc(all, func(other Cluster) bool { return other.ID == cluster.ID }), err
}
