package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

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
	// denied says that the role is why, and no fault that may pass.
	denied bool
}

// ReadHeadroom asks CloudStack for the cluster's headroom. With an error it
// still returns what is known.
func ReadHeadroom(ctx context.Context, cloud Cloud, c cloudstack.Cluster) (Headroom, error) {
	headroom, _, err := readHeadroom(ctx, cloud, newFleet(c, nil))
	return headroom, err
}

func readHeadroom(ctx context.Context, cloud Cloud, f *fleet) (Headroom, machines, error) {
	var (
		quota    cloudstack.Quota
		quotaErr error
		reads    sync.WaitGroup
	)
	reads.Go(func() { quota, quotaErr = cloud.Quota(ctx, f.cluster) })
	m := readMachines(ctx, cloud, f)
	reads.Wait()
	var diskErr error
	disk, sample := f.rootDiskGiB(), f.sampleWorker()
	if disk == 0 && sample != nil && quota.StorageGiB.Known && !quota.StorageGiB.Unlimited {
		disk, diskErr = cloud.RootDiskGiB(ctx, f.cluster, sample.vm.ID)
	}
	// Before 4.21 there is no limit on GPUs.
	if m.worker.GPUs == 0 || !f.cluster.PerRole {
		quota.GPUs = cloudstack.Available{Known: true, Unlimited: true}
	}
	headroom := headroomIn(quota, m.worker, disk)
	headroom.denied = isDenial(quotaErr) || quota.VMs.Known && isDenial(cmp.Or(m.err, diskErr))
	return headroom, m, errors.Join(quotaErr, m.err, diskErr)
}

func isDenial(err error) bool {
	kind := cloudstack.KindOf(err)
	return kind == cloudstack.Role || kind == cloudstack.Permission
}

func headroomIn(quota cloudstack.Quota, worker cloudstack.Machine, rootDiskGiB int) Headroom {
	var h Headroom
	for _, r := range []struct {
		name      string
		available cloudstack.Available
		each      int
	}{
		{"VMs", quota.VMs, 1},
		{"CPUs", quota.CPUs, worker.CPUs},
		{"memory", quota.MemoryMiB, worker.MemoryMiB},
		{"volumes", quota.Volumes, 1},
		{"primary storage", quota.StorageGiB, rootDiskGiB},
		{"GPUs", quota.GPUs, worker.GPUs},
	} {
		switch {
		case r.available.Known && r.available.Unlimited:
		case !r.available.Known, r.each <= 0 && r.available.Amount > 0:
			h.Unknown = append(h.Unknown, r.name)
		default:
			fits := int(max(r.available.Amount, 0) / int64(max(r.each, 1)))
			if h.Resource == "" || fits < h.Workers {
				h.Workers, h.Resource = fits, r.name
			}
		}
	}
	return h
}

// machines are the offerings that the cluster's VMs really have. The cluster's
// own offering fields can disagree with them.
type machines struct {
	worker   cloudstack.Machine
	controls []cloudstack.Machine
	err      error
}

func readMachines(ctx context.Context, cloud Cloud, f *fleet) machines {
	var ids []string
	for _, vm := range f.controls {
		ids = append(ids, vm.ID)
	}
	sample := f.sampleWorker()
	if sample != nil {
		ids = append(ids, sample.vm.ID)
	}
	if len(ids) == 0 {
		return machines{}
	}
	list, err := cloud.Machines(ctx, f.cluster, ids)
	m := machines{err: err}
	for _, machine := range list {
		if sample != nil && machine.ID == sample.vm.ID {
			m.worker = machine
		} else {
			m.controls = append(m.controls, machine)
		}
	}
	return m
}

// pin returns the offering that the control nodes have now. From 4.21, a call
// that names no role's offering asks for the default one on every VM, and CKS
// resizes them to match.
func (m machines) pin(c cloudstack.Cluster) (string, error) {
	if !c.PerRole {
		return "", nil
	}
	if m.err != nil {
		return "", fmt.Errorf("reading the control nodes' offering: %w", m.err)
	}
	if len(m.controls) == 0 || m.controls[0].OfferingID == "" {
		return "", errors.New("CloudStack did not say which offering the control nodes have, and a job without it could resize them")
	}
	for _, control := range m.controls {
		if control.OfferingID != m.controls[0].OfferingID {
			return "", errors.New("the control nodes have different offerings, so a job could resize them; give them the same one")
		}
	}
	return m.controls[0].OfferingID, nil
}

// sampleWorker is the worker that a new one will most resemble: the last listed.
func (f *fleet) sampleWorker() *worker {
	if len(f.workers) == 0 {
		return nil
	}
	return f.workers[len(f.workers)-1]
}

func (f *fleet) rootDiskGiB() int {
	if w := f.sampleWorker(); w != nil {
		return w.vm.RootDiskGiB
	}
	return 0
}
