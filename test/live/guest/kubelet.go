package guest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// joinTime is how long a guest needs its ISO. One that CKS detaches at once must
// not be enough.
const joinTime = 7 * time.Second

// Behaviour is how a new VM's guest acts. The zero value joins in joinTime.
type Behaviour struct {
	// Delay is how much longer it takes.
	Delay     time.Duration
	NeverJoin bool
}

type kubelet struct {
	Behaviour
	node  string
	isoAt time.Time
	// A guest joins once. After that its kubelet runs whenever its VM does.
	joined, running, dead, broken bool
}

// Next says how the next new VMs behave, in the order of their making.
func (g *Guests) Next(behaviours ...Behaviour) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.next = append(g.next, behaviours...)
}

// Kill ends a Node's kubelet without a word, until Revive or until its VM is
// stopped. The node-lifecycle controller notices in its own time.
func (g *Guests) Kill(node string) { g.change(node, func(k *kubelet) { k.dead = true }) }

// Break is Kill for good.
func (g *Guests) Break(node string) { g.change(node, func(k *kubelet) { k.broken = true }) }

// Revive stands for a reboot, which does not show in a VM's state.
func (g *Guests) Revive(node string) { g.change(node, func(k *kubelet) { k.dead = false }) }

func (g *Guests) change(node string, apply func(*kubelet)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, k := range g.kubelets {
		if k.node == node {
			apply(k)
		}
	}
}

func isControl(vm api.VM) bool { return strings.Contains(vm.Name, "-control-") }

func (g *Guests) followVMs(ctx context.Context, vms []api.VM) (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// A name ends in the time of its making.
	slices.SortFunc(vms, func(a, b api.VM) int { return strings.Compare(a.Name, b.Name) })
	for _, vm := range vms {
		if !isControl(vm) && !strings.Contains(vm.Name, "-node-") {
			continue
		}
		k := g.kubelets[vm.ID]
		if k == nil {
			k = &kubelet{node: strings.ToLower(vm.Name)}
			if len(g.next) > 0 {
				k.Behaviour, g.next = g.next[0], g.next[1:]
			}
			g.kubelets[vm.ID] = k
		}
		err = errors.Join(err, g.follow(ctx, k, vm))
	}
	for id, k := range g.kubelets {
		if !slices.ContainsFunc(vms, func(vm api.VM) bool { return vm.ID == id }) {
			g.stop(k)
		}
	}
	return err
}

func (g *Guests) follow(ctx context.Context, k *kubelet, vm api.VM) error {
	on := vm.State == "Running"
	if k.dead = k.dead && on; !on || k.dead || k.broken {
		g.stop(k)
		return nil
	}
	if vm.ISOID != "" && k.isoAt.IsZero() {
		k.isoAt = time.Now()
	}
	k.joined = k.joined || vm.ISOID != "" && !k.NeverJoin && time.Since(k.isoAt) >= joinTime+k.Delay
	if !k.joined || k.running {
		return nil
	}
	machine := sim.VM{
		ID: vm.ID, Name: vm.Name, NodeName: k.node, Role: sim.Worker, Address: vm.NIC[0].IPAddress,
		Offering: sim.Offering{CPUs: vm.CPUNumber, MemoryMB: vm.Memory}, KubernetesVersion: g.opts.Kubernetes,
	}
	if isControl(vm) {
		machine.Role = sim.Control
	}
	if err := g.rig.Kube.Register(ctx, machine); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	if isControl(vm) && !g.hasDashboard {
		if err := g.rig.AddDashboard(ctx, k.node); err != nil {
			return err
		}
		g.hasDashboard = true
	}
	err := g.rig.Kube.SetReady(ctx, k.node, true)
	k.running = err == nil
	g.opts.Log.Info("kubelet started", "node", k.node)
	return err
}

func (g *Guests) stop(k *kubelet) {
	if k.running {
		k.running = false
		g.rig.Kube.Silence(k.node)
		g.opts.Log.Info("kubelet stopped", "node", k.node)
	}
}
