package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// ClusterSpec describes a cluster. Offerings and the network are given by id.
type ClusterSpec struct {
	Name                             string
	Workers, ControlNodes, EtcdNodes int
	Offering                         string
	// RoleOfferings has the keys control, worker and etcd. It needs 4.21.
	RoleOfferings map[string]string
	// Network defaults to an isolated one that CKS makes.
	Network string
}

// CreateCluster asks CKS for a cluster, and returns its id and the job's. The
// job ends only if somebody plays the guests, as they must until Close is over.
func (t *Tenant) CreateCluster(ctx context.Context, spec ClusterSpec) (id, job string, err error) {
	params := t.owned(api.Params{
		"name": spec.Name, "description": spec.Name, "zoneid": t.server.ZoneID, "kubernetesversionid": t.server.VersionID,
		"serviceofferingid": spec.Offering, "size": strconv.Itoa(cmp.Or(spec.Workers, 1)), "controlnodes": strconv.Itoa(cmp.Or(spec.ControlNodes, 1)),
	})
	if spec.Network != "" {
		params["networkid"] = spec.Network
	}
	if spec.EtcdNodes > 0 {
		params["etcdnodes"] = strconv.Itoa(spec.EtcdNodes)
	}
	i := 0
	for role, offering := range spec.RoleOfferings {
		params[fmt.Sprintf("nodeofferings[%d].node", i)], params[fmt.Sprintf("nodeofferings[%d].offering", i)] = role, offering
		i++
	}
	reply, err := t.Call(ctx, "createKubernetesCluster", params)
	if err != nil {
		return "", "", err
	}
	id = reply.Text("id")
	t.made.add(func(ctx context.Context) error {
		return poll(ctx, "cluster "+spec.Name+" to go", func() error { return t.deleteCluster(ctx, id) })
	})
	return id, reply.Text("jobid"), nil
}

// deleteCluster first frees a cluster from the states in which CKS will not delete it.
func (t *Tenant) deleteCluster(ctx context.Context, id string) error {
	cluster, err := t.Cluster(ctx, id)
	if err != nil {
		return err
	}
	// CKS keeps a cluster whose network has other VMs.
	vms, err := t.VMs(ctx, cluster.NetworkID)
	for _, vm := range vms {
		if !slices.ContainsFunc(cluster.VMs, func(member api.VM) bool { return member.ID == vm.ID }) {
			err = errors.Join(err, t.server.Admin.Run(ctx, "destroyVirtualMachine", api.Params{"id": vm.ID, "expunge": "true"}))
		}
	}
	if err != nil {
		return err
	}
	if way := map[string]string{"Scaling": "startKubernetesCluster", "Starting": "stopKubernetesCluster"}[cluster.State]; way != "" {
		// A failure leaves Alert, which will do.
		_ = t.Run(ctx, way, api.Params{"id": id})
	}
	return t.Run(ctx, "deleteKubernetesCluster", api.Params{"id": id})
}
