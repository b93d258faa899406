package cloudstack

import (
	"context"
	"slices"
)

// ScalingWithoutJob returns the clusters that are Scaling while no scale job is listed.
// A job does not name its cluster, so there are none while any runs. Only a root
// admin is shown everyone's jobs, and even so not those of a user in a project's own account.
func (o Overview) ScalingWithoutJob(ctx context.Context) ([]Cluster, error) {
	c := o.client
	if pending, err := c.scaleJobPending(ctx); pending || err != nil {
		return nil, err
	}
	found, err := c.clustersIn(ctx, c.endpoint.Load(), []param{listAll, allProjects, {"state", "Scaling"}})
	if err != nil {
		return nil, err
	}
	// A job may have begun since the first look.
	if pending, err := c.scaleJobPending(ctx); pending || err != nil {
		return nil, err
	}
	return found.clusters, nil
}

func (c *Client) scaleJobPending(ctx context.Context) (bool, error) {
	type job struct{ JobStatus number }
	jobs, err := listOf[job](ctx, c, listJobs, "asyncjobs", listAll, param{"keyword", "ScaleKubernetesCluster"})
	return slices.ContainsFunc(jobs, func(j job) bool { return j.JobStatus.n == 0 }), err
}
