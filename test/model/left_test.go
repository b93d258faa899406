package model

import (
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/world"
)

// ruleForAPerson names a rule of docs/healing.md that keeps the cluster from
// becoming sound unaided, or "". One is enough, whatever else is wrong. It goes by the world, but for which
// jobs are doomed, which other tests hold to the simulator.
func (h *history) ruleForAPerson() string {
	status, nodes := h.Cluster.Status(), slices.DeleteFunc(h.Kube.AllNodes(), world.IsStandIn)
	notReady := len(slices.DeleteFunc(slices.Clone(nodes), func(n provider.Node) bool { return n.Ready }))
	_, stranger := h.Kube.Node("stranger")
	anyVM := func(holds func(sim.VM) bool) bool { return slices.ContainsFunc(h.Cluster.VMs(), holds) }
	stranger = stranger || anyVM(func(vm sim.VM) bool { return unmatched(vm) && vm.Joined })
	surplus := h.workersAndExternal() - status.Size
	switch {
	case !slices.Contains([]sim.State{sim.Running, sim.Alert, sim.Scaling}, status.State):
		return "an admin's stop or upgrade"
	case anyVM(func(vm sim.VM) bool { return (vm.Role != sim.Worker || renamed(vm)) && vm.State != sim.VMRunning }):
		return "a stopped VM that is no worker"
	case notReady > max(1, len(nodes)/5):
		return "many Nodes NotReady together"
	case surplus < 0:
		return "size too high"
	case surplus > 0 && anyVM(func(vm sim.VM) bool { return vm.Role == sim.External || renamed(vm) }):
		return "no recount beside VMs that are no workers"
	case anyVM(h.strayOfUnknownOrigin):
		return "a stray of unknown origin"
	case anyVM(h.deadAndKept):
		return "a dead worker that must be kept"
	case stranger && (surplus > 0 || anyVM(h.stray) || anyVM(h.dead) && len(h.Cluster.Workers()) == 1):
		return "a Node that matches no VM"
	case doomed(h.providers[0].Status()):
		return "a doomed job"
	}
	return ""
}

func doomed(s provider.Status) bool {
	return slices.ContainsFunc(s.Healing.Left, func(left string) bool { return strings.HasPrefix(left, "its job would fail") }) ||
		slices.ContainsFunc(s.Gates, func(g provider.Gate) bool { return g.Name == "ssh-ports" })
}

func (h *history) stray(vm sim.VM) bool {
	node, exists := h.Kube.Node(vm.NodeName)
	return vm.Role == sim.Worker && (!exists || world.IsStandIn(node))
}

// strayOfUnknownOrigin says that an admin's job made the VM, or that it once had a Node.
func (h *history) strayOfUnknownOrigin(vm sim.VM) bool {
	h.mu.Lock()
	gone, deleted := h.leftAs[vm.NodeName]
	h.mu.Unlock()
	return h.stray(vm) && (deleted && !world.IsStandIn(gone) || slices.ContainsFunc(h.Cloud.Jobs(), func(j sim.Job) bool {
		return j.Caller == sim.ByAdmin && slices.ContainsFunc(j.Added, func(added sim.VM) bool { return added.ID == vm.ID })
	}))
}

func (h *history) dead(vm sim.VM) bool {
	node, _ := h.Kube.Node(vm.NodeName)
	return vm.Role == sim.Worker && !h.stray(vm) && !node.Ready
}

// deadAndKept says that a reboot was refused or failed, or has not revived a worker that may not be removed.
func (h *history) deadAndKept(vm sim.VM) bool {
	rebooted := func(succeeded bool) bool {
		return slices.ContainsFunc(h.Cloud.Jobs(), func(j sim.Job) bool {
			return j.Command == "rebootVirtualMachine" && j.VM == vm.ID && (j.Outcome == sim.Succeeded) == succeeded
		})
	}
	refused := slices.ContainsFunc(h.Cloud.Calls(), func(c sim.Call) bool {
		return c.Command == "rebootVirtualMachine" && c.Params.Get("id") == vm.ID && c.Fault != ""
	})
	held := slices.ContainsFunc(h.Kube.Pods(vm.NodeName), func(p provider.Pod) bool { return p.Guarded || p.HasFinalizers })
	kept := held || vm.BackedUp || vm.DeleteProtection || vm.NodeName != strings.ToLower(vm.Name)
	return h.dead(vm) && (renamed(vm) || unmatched(vm) || rebooted(false) || refused && !rebooted(true) || rebooted(true) && kept)
}
