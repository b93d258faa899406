package server

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

type addressRange struct{ Gateway, Netmask, StartIP, EndIP string }

// The ranges are those that RFC 5737 keeps for documentation.
var (
	publicRange = addressRange{"198.51.100.1", "255.255.255.0", "198.51.100.2", "198.51.100.250"}
	sharedRange = addressRange{"203.0.113.1", "255.255.255.0", "203.0.113.2", "203.0.113.250"}
	podRange    = addressRange{"192.0.2.1", "255.255.255.0", "192.0.2.10", "192.0.2.250"}
)

func (r addressRange) with(params api.Params) api.Params {
	maps.Copy(params, api.Params{"gateway": r.Gateway, "netmask": r.Netmask, "startip": r.StartIP, "endip": r.EndIP})
	return params
}

func (s *Server) findOrMakeZone(ctx context.Context, opts Options) error {
	zones, err := api.List[api.Thing](ctx, s.Admin, "listZones", nil)
	if err != nil {
		return err
	}
	if len(zones) > 0 {
		s.ZoneID = zones[0].ID
	} else {
		z := &zoneMaker{ctx: ctx, admin: s.Admin}
		s.ZoneID = z.makeZone()
		if !opts.KeepZone || z.err != nil {
			s.made = append(s.made, z.made...)
		}
		if z.err != nil {
			return fmt.Errorf("setting up a zone: %w", z.err)
		}
	}
	return poll(ctx, "the zone's system VM template", func() error {
		templates, err := api.List[struct {
			TemplateType string
			IsReady      bool
			// A VM cannot be made of it until this is known.
			Size int64
		}](ctx, s.Admin, "listTemplates", api.Params{"templatefilter": "all", "zoneid": s.ZoneID, "hypervisor": "Simulator"})
		for _, t := range templates {
			if t.TemplateType == "SYSTEM" && t.IsReady && t.Size > 0 {
				return nil
			}
		}
		return errors.Join(err, errors.New("not ready"))
	})
}

// zoneMaker makes no further call once one has failed.
type zoneMaker struct {
	ctx   context.Context
	admin api.Client
	made  made
	err   error
}

func (z *zoneMaker) run(command string, params api.Params) {
	if z.err == nil {
		z.err = z.admin.Run(z.ctx, command, params)
	}
}

func (z *zoneMaker) create(command string, params api.Params) (id string) {
	if z.err == nil {
		id, z.err = z.admin.Create(z.ctx, command, params)
	}
	return id
}

func (z *zoneMaker) find(command string, params api.Params) string {
	var found api.Thing
	if z.err == nil {
		found, z.err = api.First[api.Thing](z.ctx, z.admin, command, params)
	}
	return found.ID
}

func (z *zoneMaker) undoBy(command string, params api.Params) {
	if z.err == nil {
		z.made.call(z.admin, command, params)
	}
}

func (z *zoneMaker) makeZone() string {
	zone := z.create("createZone", api.Params{
		"name": "live", "networktype": "Advanced", "guestcidraddress": "10.1.1.0/24", "dns1": podRange.Gateway, "internaldns1": podRange.Gateway,
	})
	z.undoBy("deleteZone", api.Params{"id": zone})
	z.makeNetwork(zone)
	z.makeHost(zone)
	store := z.create("addImageStore", api.Params{"name": "live", "provider": "NFS", "zoneid": zone, "url": "nfs://" + podRange.Gateway + "/secondary"})
	z.undoBy("deleteImageStore", api.Params{"id": store})
	if z.err == nil {
		z.made.add(func(ctx context.Context) error { return destroySystemVMs(ctx, z.admin, zone) })
	}
	z.run("updateZone", api.Params{"id": zone, "allocationstate": "Enabled"})
	z.undoBy("updateZone", api.Params{"id": zone, "allocationstate": "Disabled"})
	return zone
}

func (z *zoneMaker) makeNetwork(zone string) {
	network := z.create("createPhysicalNetwork", api.Params{"name": "live", "zoneid": zone, "isolationmethods": "VLAN", "vlan": "100-900"})
	z.undoBy("deletePhysicalNetwork", api.Params{"id": network})
	for _, traffic := range []string{"Guest", "Management", "Public"} {
		z.run("addTrafficType", api.Params{"physicalnetworkid": network, "traffictype": traffic})
	}
	z.run("updatePhysicalNetwork", api.Params{"id": network, "state": "Enabled"})
	for name, element := range map[string]string{"VirtualRouter": "VirtualRouter", "VpcVirtualRouter": "VirtualRouter", "InternalLbVm": "InternalLoadBalancer"} {
		provider := z.find("listNetworkServiceProviders", api.Params{"physicalnetworkid": network, "name": name})
		z.run("configure"+element+"Element", api.Params{"id": z.find("list"+element+"Elements", api.Params{"nspid": provider}), "enabled": "true"})
		z.run("updateNetworkServiceProvider", api.Params{"id": provider, "state": "Enabled"})
	}
	addresses := z.create("createVlanIpRange", publicRange.with(api.Params{"zoneid": zone, "vlan": "50", "forvirtualnetwork": "true"}))
	z.undoBy("deleteVlanIpRange", api.Params{"id": addresses})
}

func (z *zoneMaker) makeHost(zone string) {
	pod := z.create("createPod", podRange.with(api.Params{"name": "live", "zoneid": zone}))
	z.undoBy("deletePod", api.Params{"id": pod})
	cluster := z.create("addCluster", api.Params{"clustername": "live", "clustertype": "CloudManaged", "hypervisor": "Simulator", "zoneid": zone, "podid": pod})
	z.undoBy("deleteCluster", api.Params{"id": cluster})
	// The simulator reads a host's size from the last part of the URL's path.
	host := z.create("addHost", api.Params{
		"url": fmt.Sprintf("http://sim/live/cpucore=512&memory=%d", int64(2)<<40), "username": "root", "password": "unused",
		"hypervisor": "Simulator", "zoneid": zone, "podid": pod, "clusterid": cluster,
	})
	z.undoBy("deleteHost", api.Params{"id": host, "forced": "true"})
	pool := z.create("createStoragePool", api.Params{
		"name": "live", "url": "nfs://" + podRange.Gateway + "/primary", "zoneid": zone, "podid": pod, "clusterid": cluster,
	})
	z.undoBy("deleteStoragePool", api.Params{"id": pool, "forced": "true"})
	z.undoBy("enableStorageMaintenance", api.Params{"id": pool})
}

func destroySystemVMs(ctx context.Context, admin api.Client, zone string) error {
	return poll(ctx, "the system VMs to go", func() error {
		vms, err := api.List[api.Thing](ctx, admin, "listSystemVms", api.Params{"zoneid": zone})
		for _, vm := range vms {
			err = errors.Join(err, admin.Run(ctx, "destroySystemVm", api.Params{"id": vm.ID}))
		}
		return err
	})
}
