package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// VMRole is what a VM is to its cluster.
type VMRole string

// The roles.
const (
	Worker   VMRole = "worker"
	Control  VMRole = "control"
	Etcd     VMRole = "etcd"
	External VMRole = "external"
)

// VMState is a VM's state in CloudStack.
type VMState string

// The states that a cluster's VM passes through.
const (
	VMStopped   VMState = "Stopped"
	VMStarting  VMState = "Starting"
	VMRunning   VMState = "Running"
	VMStopping  VMState = "Stopping"
	VMExpunging VMState = "Expunging"
)

// VM is a snapshot of a virtual machine.
type VM struct {
	ID, Name          string
	NodeName          string // empty for etcd, which has no Node
	Role              VMRole
	State             VMState
	Offering          Offering
	Address           string
	KubernetesVersion string
	Created           time.Time
	Joined            bool // its kubelet has registered a Node
}

type machine struct {
	VM
	nicID     string
	startedAt time.Time
	hasISO    bool
}

func (k *Cluster) createVM(role VMRole, name string) *machine {
	c := k.cloud
	host := len(c.vms) + 10
	m := &machine{nicID: c.newID(), VM: VM{
		ID: c.newID(), Name: name, Role: role, State: VMStopped, Offering: k.offeringFor(role),
		Address:           fmt.Sprintf("10.%d.%d.%d", 1+host>>16, host>>8&0xff, host&0xff),
		KubernetesVersion: k.version, Created: c.now(),
	}}
	if role != Etcd {
		m.NodeName = strings.ToLower(name)
		if k.spec.NodeName != nil {
			c.unlocked(func() { m.NodeName = k.spec.NodeName(name) })
		}
	}
	c.vms[m.ID] = m
	k.vms = append(k.vms, m)
	return m
}

// install brings one of a cluster's first VMs to Ready without waiting.
func (k *Cluster) install(m *machine) error {
	m.State = VMRunning
	if m.Role == Etcd {
		return nil
	}
	err := k.register(m)
	if err == nil {
		err = k.tellKubelet(m)
	}
	if err != nil {
		return fmt.Errorf("joining %s: %w", m.Name, err)
	}
	return nil
}

func (k *Cluster) register(m *machine) (err error) {
	vm := m.VM
	k.cloud.unlocked(func() { err = k.spec.Kubernetes.Register(k.cloud.ctx, vm) })
	m.Joined = err == nil
	return err
}

// tellKubelet makes the kubelet follow its VM, again if the VM changed meanwhile.
func (k *Cluster) tellKubelet(m *machine) (err error) {
	for m.Joined {
		up := m.State == VMRunning
		k.cloud.unlocked(func() { err = k.spec.Kubernetes.SetReady(k.cloud.ctx, m.NodeName, up) })
		if up == (m.State == VMRunning) {
			break
		}
	}
	return err
}

// join is a new worker's boot script from the moment its ISO is attached. It
// outlives the job, but cannot finish once the ISO has been taken away.
func (k *Cluster) join(m *machine) {
	c := k.cloud
	if time.Since(m.startedAt) > c.cfg.Timing.ISOWait {
		return
	}
	for wait := c.cfg.Timing.Join; c.sleep(c.ctx, wait) && m.hasISO && m.State == VMRunning; wait = c.cfg.Timing.ReadyPoll {
		if k.register(m) == nil {
			k.becomeReady(m)
			return
		}
	}
}

func (k *Cluster) becomeReady(m *machine) {
	if k.cloud.sleep(k.cloud.ctx, k.cloud.cfg.Timing.ReadyDelay) {
		_ = k.tellKubelet(m) // Someone may have deleted the Node.
	}
}

func (k *Cluster) powerOn(m *machine) {
	m.State, m.startedAt = VMRunning, time.Now()
	if m.Joined {
		k.cloud.spawn(func() { k.becomeReady(m) })
	}
}

func (k *Cluster) powerOff(m *machine, state VMState) {
	m.State = state
	_ = k.tellKubelet(m) // Someone may have deleted the Node.
}

func (k *Cluster) unmap(m *machine) {
	k.vms = slices.DeleteFunc(k.vms, func(other *machine) bool { return other == m })
}

func (k *Cluster) allVMs(state VMState) bool {
	return !slices.ContainsFunc(k.vms, func(m *machine) bool { return m.State != state })
}
