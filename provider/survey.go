package provider

import (
	"context"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/internal/controller"
	"github.com/cks-autoscaler/cks-autoscaler/internal/diagnose"
	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/internal/view"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// FindCluster returns the one cluster whose VMs are among these Nodes.
func FindCluster(clusters []cloudstack.Cluster, nodes []Node) (cloudstack.Cluster, error) {
	return inventory.FindCluster(clusters, nodes)
}

// Survey reports what a provider with the default settings and an empty journal
// would make of a cluster. It cannot know --nodes or CloudStack's release, so it
// leaves out their gates. The template is nil unless a worker is Ready.
//
// Nil Nodes are unknown, and the status then holds only that Problem. Pass an
// empty slice for a cluster that has none.
func Survey(c cloudstack.Cluster, nodes []Node) (Status, *Template) {
	v := view.Survey(c, diagnose.Release{}, nodes, time.Now().UTC())
	if !v.Ready {
		return view.StatusOf(v), nil
	}
	return view.StatusOf(v), v.Template()
}

// Headroom is how many more workers the owner's quota allows. Domain limits and
// host capacity cannot be seen.
type Headroom struct {
	// Workers fit in Resource, the tightest of those that are known. If Resource
	// is empty, none of them limits growth.
	Workers  int
	Resource string
	// Unknown lists the resources whose limit, or whose use by a worker, could
	// not be read.
	Unknown []string
}

// ReadHeadroom asks CloudStack for the cluster's headroom. With an error it
// still returns what is known.
func ReadHeadroom(ctx context.Context, cloud Cloud, c cloudstack.Cluster) (Headroom, error) {
	h, err := controller.ReadHeadroom(ctx, cloud, c)
	return Headroom{Workers: h.Workers, Resource: h.Resource, Unknown: h.Unknown}, err
}
