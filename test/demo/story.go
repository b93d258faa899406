package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cks-autoscaler/cks-autoscaler/test/rig"
	"github.com/cks-autoscaler/cks-autoscaler/test/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/wait"
)

func tell(ctx context.Context, r *rig.Rig) error {
	n := &narrator{rig: r, began: time.Now(), told: map[string]bool{}, vms: r.Cluster.Workers()}
	fmt.Println("\nOne worker runs one pod. Demand rises to 4 pods, and each needs a worker.")
	if err := n.follow(ctx, 4); err != nil {
		return err
	}
	fmt.Println("\nDemand falls to 1 pod.")
	if err := n.follow(ctx, 1); err != nil {
		return err
	}
	for _, drain := range r.Drains() {
		if !drain.Prepared() {
			return fmt.Errorf("Node %s was removed before the autoscaler had emptied it", drain.Node)
		}
	}
	fmt.Printf("\nThe simulated cluster is %s after %d CloudStack jobs. Only idle workers were removed.\n", r.Cluster.Status().State, len(r.Cloud.Jobs()))
	return nil
}

// narrator prints what has changed since it last looked.
type narrator struct {
	rig   *rig.Rig
	began time.Time

	told      map[string]bool // Events, by UID
	jobsEnded int             // by the provider's account
	vms       []sim.VM
	pods      string
}

// follow sets the demand and narrates until each pod has a worker and no worker is idle.
func (n *narrator) follow(ctx context.Context, pods int) error {
	if err := n.rig.SetDemand(ctx, pods); err != nil {
		return err
	}
	return wait.Until(ctx, fmt.Sprintf("%d pods on as many workers", pods), func() error {
		if err := n.tellEvents(ctx); err != nil {
			return err
		}
		n.tellVMs()
		demand, err := n.rig.Demand(ctx)
		if err != nil {
			return err
		}
		if state := fmt.Sprintf("%d running, %d pending", len(demand.Running), demand.Pending); state != n.pods && len(demand.Running)+demand.Pending == pods {
			n.pods = state
			n.say("pods", state)
		}
		if len(demand.Running) != pods || len(n.vms) != pods || n.jobsEnded < len(n.rig.Cloud.Jobs()) {
			return fmt.Errorf("%d workers; pods: %s", len(n.vms), n.pods)
		}
		return nil
	})
}

var uuidTail = regexp.MustCompile(`(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (n *narrator) say(who, what string) {
	fmt.Printf("%5.1fs  %-10s  %s\n", time.Since(n.began).Seconds(), who, uuidTail.ReplaceAllString(what, ""))
}

func (n *narrator) tellEvents(ctx context.Context) error {
	events, err := n.rig.Events(ctx)
	if err != nil {
		return err
	}
	for _, e := range events {
		if who := speaker(e); who != "" && !n.told[string(e.UID)] {
			n.told[string(e.UID)] = true
			n.say(who, e.Message)
			if e.Reason == "ScaleJobSucceeded" {
				n.jobsEnded++
			}
		}
	}
	return nil
}

// speaker names the source of an Event that belongs in the story, or returns "".
func speaker(e corev1.Event) string {
	switch source := e.Source.Component; {
	case source == "cks-autoscaler":
		return "provider"
	case !strings.HasPrefix(e.Message, "Scale-up: setting") && !strings.HasPrefix(e.Message, "Scale-down: removing"):
		return ""
	case source == "cluster-autoscaler":
		return "autoscaler"
	}
	return "stand-in"
}

func (n *narrator) tellVMs() {
	before := n.vms
	n.vms = slices.DeleteFunc(n.rig.Cluster.Workers(), func(vm sim.VM) bool { return vm.State == sim.VMStopped || vm.State == sim.VMStarting })
	missing := func(from []sim.VM, vm sim.VM) bool {
		return !slices.ContainsFunc(from, func(other sim.VM) bool { return other.ID == vm.ID })
	}
	for _, vm := range n.vms {
		if missing(before, vm) {
			n.say("CloudStack", "started VM "+vm.Name)
		}
	}
	for _, vm := range before {
		if missing(n.vms, vm) {
			n.say("CloudStack", "destroyed VM "+vm.Name)
		}
	}
}
