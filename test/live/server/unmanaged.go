package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// AddUnmanagedClusters makes n ExternalManaged clusters, which have no VM and need
// no guests, and returns their ids. It needs 4.19.
func (t *Tenant) AddUnmanagedClusters(ctx context.Context, n, size int) (ids []string, _ error) {
	owner := t.Client
	t.made.add(func(ctx context.Context) (err error) {
		// The jobs are all sent first, since waiting for each in turn would take minutes.
		for _, id := range ids {
			_, callErr := owner.Call(ctx, "deleteKubernetesCluster", api.Params{"id": id})
			err = errors.Join(err, callErr)
		}
		return errors.Join(err, poll(ctx, "the ExternalManaged clusters to go", func() error {
			left, err := api.List[api.Thing](ctx, owner, "listKubernetesClusters", api.Params{"clustertype": "ExternalManaged"})
			for _, cluster := range left {
				if slices.Contains(ids, cluster.ID) {
					return fmt.Errorf("%s is left", cluster.Name)
				}
			}
			return err
		}))
	})
	for i := range n {
		reply, err := t.Call(ctx, "createKubernetesCluster", t.owned(api.Params{
			"name": fmt.Sprintf("external-%d", i), "description": t.Name, "zoneid": t.server.ZoneID, "clustertype": "ExternalManaged", "size": strconv.Itoa(size),
		}))
		if err != nil {
			return ids, err
		}
		ids = append(ids, reply.Text("id"))
	}
	return ids, nil
}
