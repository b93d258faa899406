package controller

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/cks-autoscaler/cks-autoscaler/internal/diagnose"
	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// ReadHeadroom asks CloudStack for a cluster's headroom. With an error it still
// returns what is known.
func ReadHeadroom(ctx context.Context, cloud CloudReader, c cloudstack.Cluster) (diagnose.Headroom, error) {
	// The VMs' names are enough to pick a worker to measure.
	headroom, _, err := readHeadroom(ctx, cloud, inventory.New(c, nil))
	return headroom, err
}

func readHeadroom(ctx context.Context, cloud CloudReader, inv *inventory.Inventory) (diagnose.Headroom, machines, error) {
	var (
		quota cloudstack.Quota
		reads errgroup.Group
	)
	reads.Go(func() (err error) {
		quota, err = cloud.Quota(ctx, inv.Cluster)
		return err
	})
	m := readMachines(ctx, cloud, inv)
	quotaErr := reads.Wait()
	var diskErr error
	disk, sample := inv.RootDiskGiB(), inv.SampleWorker()
	if disk == 0 && sample != nil && quota.StorageGiB.Known && !quota.StorageGiB.Unlimited {
		disk, diskErr = cloud.RootDiskGiB(ctx, inv.Cluster, sample.VM.ID)
	}
	headroom := diagnose.HeadroomIn(inv.Cluster, quota, m.worker, disk)
	headroom.Denied = isDenial(quotaErr) || quota.VMs.Known && isDenial(cmp.Or(m.err, diskErr))
	return headroom, m, errors.Join(quotaErr, m.err, diskErr)
}

func isDenial(err error) bool {
	kind := cloudstack.KindOf(err)
	return kind == cloudstack.Role || kind == cloudstack.Permission
}

// machines are the offerings that the cluster's VMs really have. The cluster's
// own offering fields can disagree with them.
type machines struct {
	worker   cloudstack.Machine
	controls []cloudstack.Machine
	err      error
}

func readMachines(ctx context.Context, cloud CloudReader, inv *inventory.Inventory) machines {
	var ids []string
	for _, vm := range inv.Controls {
		ids = append(ids, vm.ID)
	}
	sample := inv.SampleWorker()
	if sample != nil {
		ids = append(ids, sample.VM.ID)
	}
	if len(ids) == 0 {
		return machines{}
	}
	list, err := cloud.Machines(ctx, inv.Cluster, ids)
	m := machines{err: err}
	for _, machine := range list {
		if sample != nil && machine.ID == sample.VM.ID {
			m.worker = machine
		} else {
			m.controls = append(m.controls, machine)
		}
	}
	return m
}
