package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cks-autoscaler/cks-autoscaler/internal/diagnose"
	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/internal/plan"
	"github.com/cks-autoscaler/cks-autoscaler/internal/view"
)

// inspectionTime is the part of a call's life after which no further Node is inspected.
const inspectionTime = plan.CallLife / 4

// quotaLife is less than another cluster takes to make two VMs. On an older reading a job adds one worker.
const quotaLife = 20 * time.Second

// listingLag is how long a listing may wait for another read of CloudStack.
const listingLag = 250 * time.Millisecond

// reader fetches what a step needs.
type reader struct {
	cloud       CloudReader
	kube        KubeReader
	lister      *lister
	precautions *precautions
	seen        *observations
	log         *logger
	siblings    *siblings
	// examiner is nil if the ports cannot heal.
	examiner *examiner
}

// read lists the cluster after the other CloudStack reads, so that the size in
// a call is as fresh as it can be, and inspects Nodes last of all.
func (rd reader) read(ctx context.Context, needs func(*plan.State) plan.Needs, jobEnded bool) (plan.Reading, error) {
	var (
		r   plan.Reading
		m   machines
		err error
	)
	v := rd.seen.view()
	wanted := needs(v.State)
	var firewall errgroup.Group
	if wanted.Firewall {
		firewall.Go(func() (err error) {
			r.FirewallHidden, err = rd.precautions.readFirewall(ctx)
			return err
		})
	}
	var backupsErr, examErr error
	if wanted.Exam && rd.examiner == nil {
		examErr = errors.New("this provider cannot heal")
	} else if wanted.Exam {
		examErr = rd.examiner.examine(ctx, func() diagnose.Headroom {
			own := rd.readRoom(ctx, v)
			own.Contested = rd.siblings.contested(ctx, v.Inventory.Cluster, own)
			return own.Headroom
		})
	}
	readSiblings, quotaAt := func() {}, time.Now()
	if wanted.Headroom {
		own, cluster := rd.readRoom(ctx, v), v.Inventory.Cluster
		if r.Headroom, m = own.Headroom, own.machines; m.err == nil {
			backupsErr = rd.precautions.noteMachines(nil, m)
		}
		readSiblings = func() { r.Headroom.Contested = rd.siblings.contested(ctx, cluster, own) }
	} else if len(wanted.Drains) > 0 || wanted.ControlOffering && diagnose.NeedsControlOffering(v.Inventory.Cluster) {
		m = readMachines(ctx, rd.cloud, v.Inventory, wanted.Drains...)
		backupsErr = rd.precautions.noteMachines(wanted.Drains, m)
	}
	if err := cmp.Or(firewall.Wait(), backupsErr, examErr); err != nil {
		return plan.Reading{}, err
	}
	if wanted.ControlOffering {
		if err := rd.lister.knowRelease(ctx); err != nil {
			return plan.Reading{}, err
		}
	}
	// A removal that arrives meanwhile has had no look at its backups, and goes with a later job.
	checked := wanted.Drains
	if err := rd.listBeside(ctx, jobEnded, readSiblings); err != nil {
		return plan.Reading{}, err
	}
	if wanted.Headroom && time.Since(quotaAt) > quotaLife {
		r.Headroom.MostPerJob = 1
	}
	r.Expires = rd.cloud.Now().Add(plan.CallLife).UTC().Truncate(time.Second)

	v = rd.seen.view()
	wanted = needs(v.State)
	wanted.Drains = slices.DeleteFunc(slices.Clone(wanted.Drains), func(vm string) bool { return !slices.Contains(checked, vm) })
	if wanted.ControlOffering && diagnose.NeedsControlOffering(v.Inventory.Cluster) {
		if m.err != nil {
			return plan.Reading{}, fmt.Errorf("reading the control nodes' offering: %w", m.err)
		}
		if r.ControlOffering, err = diagnose.ControlOffering(m.controls); err != nil {
			return plan.Reading{}, err
		}
	}
	if r.Drains, err = rd.foreseeDrains(ctx, v, wanted.Drains); err != nil {
		return plan.Reading{}, err
	}
	if r.Inspections, err = rd.inspect(ctx, v, wanted.Inspect); err != nil {
		return plan.Reading{}, err
	}
	if r.Expires.Sub(rd.cloud.Now()) < inspectionTime {
		return plan.Reading{}, errors.New("the Kubernetes API answers too slowly for a call that is valid for a minute")
	}
	return r, nil
}

// listBeside lists the cluster during another read that should be as fresh, and again if that was slow.
func (rd reader) listBeside(ctx context.Context, jobEnded bool, read func()) error {
	var beside sync.WaitGroup
	beside.Go(read)
	err := rd.lister.list(ctx, jobEnded)
	listed := time.Now()
	if beside.Wait(); err == nil && time.Since(listed) > listingLag {
		return rd.lister.list(ctx, jobEnded)
	}
	return err
}

// inspect reads the Node that CKS would drain for each VM, and else the one that it has.
func (rd reader) inspect(ctx context.Context, v *view.View, vms []string) (map[string]inventory.Inspection, error) {
	inspections := map[string]inventory.Inspection{}
	for _, vm := range vms {
		w := v.Inventory.Worker(vm)
		if w == nil {
			continue
		}
		name := strings.ToLower(w.VM.Name)
		if w.Node != nil {
			name = w.Node.Name
		}
		in, err := rd.kube.Inspect(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("inspecting Node %s: %w", name, err)
		}
		inspections[vm] = in
	}
	return inspections, nil
}

// foreseeDrains stops once a job is full, or time is short.
func (rd reader) foreseeDrains(ctx context.Context, v *view.View, vms []string) (map[string]diagnose.Drain, error) {
	drains, possible, began := map[string]diagnose.Drain{}, 0, time.Now()
	for _, vm := range vms {
		if possible == plan.MaxJobWorkers || time.Since(began) > inspectionTime {
			break
		}
		drain, err := foreseeDrain(ctx, rd.kube, v, vm)
		if err != nil {
			return nil, err
		}
		if drains[vm] = drain; drain.Possible() {
			possible++
		}
	}
	return drains, nil
}

func foreseeDrain(ctx context.Context, kube KubeReader, v *view.View, vmID string) (diagnose.Drain, error) {
	var in inventory.Inspection
	if node := v.Inventory.NodeOf(vmID); node != nil {
		var err error
		if in, err = kube.Inspect(ctx, node.Name); err != nil {
			return diagnose.Drain{}, fmt.Errorf("inspecting Node %s: %w", node.Name, err)
		}
	}
	return diagnose.ForeseeDrain(v.Facts(), vmID, in), nil
}
