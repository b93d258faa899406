package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// fleet pairs the VMs of a listing with the Nodes. It does not change once made.
type fleet struct {
	cluster cloudstack.Cluster
	nodes   []Node

	workers []*worker
	byVM    map[string]*worker
	// byNode has an entry for every Node: nil unless the Node is a worker's.
	byNode    map[string]*worker
	controls  []cloudstack.VM
	strangers []Stranger
	// unclear names the VMs whose role is not known. They may well be workers.
	unclear []string
	// members are the Nodes that match a VM of any role.
	members []*Node
	// unjoined are the VMs that should have a Node and have none.
	unjoined []cloudstack.VM
	// joined counts the workers that have a Node.
	joined   int
	notReady int
}

// worker is a worker VM and its Node, if it has one.
type worker struct {
	vm   cloudstack.VM
	node *Node
	// listed says that the Node's providerID names the VM. Only then may the VM
	// be reported as an instance: cluster-autoscaler deletes, without draining,
	// any instance whose id no Node carries.
	listed bool
}

// misnamed says that CKS, which drains by the VM's name, would not find the Node.
func (w *worker) misnamed() bool {
	return w.node != nil && w.node.Name != strings.ToLower(w.vm.Name)
}

func newFleet(cluster cloudstack.Cluster, nodes []Node) *fleet {
	f := &fleet{
		cluster: cluster,
		nodes:   nodes,
		byVM:    make(map[string]*worker, len(cluster.VMs)),
		byNode:  make(map[string]*worker, len(nodes)),
	}
	index := newVMIndex(cluster.VMs)
	claims := make([][]*Node, len(cluster.VMs))
	for i := range nodes {
		node := &nodes[i]
		f.byNode[node.Name] = nil
		if !node.Ready {
			f.notReady++
		}
		if vm, err := index.find(node); err != nil {
			f.addStranger(node, err.Error())
		} else {
			claims[vm] = append(claims[vm], node)
		}
	}
	for i, vm := range cluster.VMs {
		if len(claims[i]) == 1 {
			f.add(vm, claims[i][0])
			continue
		}
		for _, node := range claims[i] {
			f.addStranger(node, fmt.Sprintf("%d Nodes claim VM %s", len(claims[i]), vm.Name))
		}
		f.add(vm, nil)
	}
	return f
}

func (f *fleet) addStranger(node *Node, reason string) {
	f.strangers = append(f.strangers, Stranger{Node: node.Name, ProviderID: node.ProviderID, Reason: reason})
}

func (f *fleet) add(vm cloudstack.VM, node *Node) {
	role := roleOf(vm)
	if node != nil {
		f.members = append(f.members, node)
		// A VM can be renamed; kubeadm's label is the better witness.
		if node.ControlPlane && role != roleExternal {
			role = roleControl
		}
	} else if role != roleEtcd {
		f.unjoined = append(f.unjoined, vm)
	}
	if role == roleControl {
		f.controls = append(f.controls, vm)
	}
	if role == roleUnclear {
		f.unclear = append(f.unclear, vm.Name)
	}
	if role != roleWorker {
		return
	}
	w := &worker{vm: vm, node: node}
	f.workers = append(f.workers, w)
	f.byVM[vm.ID] = w
	if node != nil {
		_, kind := parseProviderID(node.ProviderID)
		w.listed = kind == idVM
		f.byNode[node.Name] = w
		f.joined++
	}
}

// nodeOf returns a worker VM's Node, or nil.
func (f *fleet) nodeOf(vmID string) *Node {
	if w := f.byVM[vmID]; w != nil {
		return w.node
	}
	return nil
}

// node returns the Node of that name, or nil.
func (f *fleet) node(name string) *Node {
	i, found := slices.BinarySearchFunc(f.nodes, name, func(n Node, name string) int { return strings.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return &f.nodes[i]
}

// expectedVMs is CKS's "total": what its own records add up to.
func (f *fleet) expectedVMs() int {
	return f.cluster.Size + f.cluster.ControlNodes + f.cluster.EtcdNodes
}

// vmIndex finds a Node's VM, as a position in the listing, in constant time.
type vmIndex struct{ byID, byName map[string]int }

const sharedName = -1

var (
	errForeignID  = errors.New("its providerID is not CloudStack's")
	errUnknownID  = errors.New("its providerID names no VM of this cluster")
	errNoSuchName = errors.New("no VM of this cluster has its name")
	errSharedName = errors.New("several VMs have its name")
)

func newVMIndex(vms []cloudstack.VM) vmIndex {
	index := vmIndex{byID: make(map[string]int, len(vms)), byName: make(map[string]int, len(vms))}
	for i, vm := range vms {
		index.byID[strings.ToLower(vm.ID)] = i
		name := strings.ToLower(vm.Name)
		if _, taken := index.byName[name]; taken {
			index.byName[name] = sharedName
		} else {
			index.byName[name] = i
		}
	}
	return index
}

// find goes by providerID, and by name only if that names no VM at all.
// systemUUID is no guide: it equals the VM's id only on KVM.
func (x vmIndex) find(node *Node) (int, error) {
	id, kind := parseProviderID(node.ProviderID)
	if kind == idForeign {
		return 0, errForeignID
	}
	if kind == idVM {
		if vm, ok := x.byID[id]; ok {
			return vm, nil
		}
		return 0, errUnknownID
	}
	vm, ok := x.byName[strings.ToLower(node.Name)]
	if !ok {
		return 0, errNoSuchName
	}
	if vm == sharedName {
		return 0, errSharedName
	}
	return vm, nil
}

// FindCluster returns the one cluster whose VMs are among these Nodes.
func FindCluster(clusters []cloudstack.Cluster, nodes []Node) (cloudstack.Cluster, error) {
	var found cloudstack.Cluster
	var ids []string
	for _, c := range clusters {
		if len(newFleet(c, nodes).members) > 0 {
			found = c
			ids = append(ids, c.ID)
		}
	}
	switch len(ids) {
	case 1:
		return found, nil
	case 0:
		return cloudstack.Cluster{}, fmt.Errorf("none of the %d CKS clusters that these keys can see has a VM among the Nodes; "+
			"check the keys and project-id in the cloud-config", len(clusters))
	}
	return cloudstack.Cluster{}, fmt.Errorf("the Nodes match VMs of several CKS clusters (%s); name one with --cluster-id", some(ids))
}

// some lists the first few items, to keep a message short.
func some(items []string) string {
	const shown = 3
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
