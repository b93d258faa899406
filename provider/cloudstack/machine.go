package cloudstack

import (
	"context"
	"slices"
	"strings"
)

// idsPerCall keeps the form and the server's query small.
const idsPerCall = 200

// Machine is what of a VM a cluster's listing leaves out.
type Machine struct {
	ID, OfferingID, TemplateID string
	CPUs, MemoryMiB, GPUs      int
	// BackedUp says that the VM has a backup offering.
	BackedUp bool
}

// Machines returns the sizes of a cluster's VMs, in no set order. A VM that is
// gone is left out.
func (c *Client) Machines(ctx context.Context, cluster Cluster, ids []string) ([]Machine, error) {
	e := c.endpoint.Load()
	var all []Machine
	for chunk := range slices.Chunk(ids, idsPerCall) {
		params := append(ownedBy(cluster), param{"ids", strings.Join(chunk, ",")}, param{"details", "servoff,backoff,tmpl"})
		machines, err := list(ctx, c, e, request{command: listMachines, params: params}, "virtualmachine", decodeMachine)
		if err != nil {
			return nil, err
		}
		all = append(all, machines...)
	}
	return all, nil
}

func decodeMachine(d *decoder) (Machine, error) {
	var vm struct {
		ID       name   `json:"id"`
		Offering name   `json:"serviceofferingid"`
		Template name   `json:"templateid"`
		CPUs     number `json:"cpunumber"`
		Memory   number `json:"memory"`
		GPUs     number `json:"gpucount"`
		VGPU     name   `json:"vgpu"`
		Backups  name   `json:"backupofferingid"`
	}
	if err := d.value(&vm); err != nil {
		return Machine{}, err
	}
	// An offering from before 4.21 names a GPU type and gives one of it.
	if vm.GPUs.n == 0 && vm.VGPU != "" {
		vm.GPUs.n = 1
	}
	return Machine{
		ID: vm.ID.String(), OfferingID: vm.Offering.String(), TemplateID: vm.Template.String(),
		CPUs: vm.CPUs.n, MemoryMiB: vm.Memory.n, GPUs: vm.GPUs.n, BackedUp: vm.Backups != "",
	}, nil
}
