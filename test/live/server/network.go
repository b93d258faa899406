package server

import (
	"context"
	"fmt"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// AddVPCTier makes a VPC with one tier that lets all traffic in, and returns the tier's id.
func (t *Tenant) AddVPCTier(ctx context.Context) (string, error) {
	vpcOffering, err := api.First[api.Thing](ctx, t.server.Admin, "listVPCOfferings", api.Params{"name": "Default VPC offering"})
	if err != nil {
		return "", err
	}
	acl, err := api.First[api.Thing](ctx, t.server.Admin, "listNetworkACLLists", api.Params{"name": "default_allow"})
	if err != nil {
		return "", err
	}
	vpc, err := t.made.create(ctx, t.Client, "createVPC", t.owned(api.Params{
		"name": t.Name, "displaytext": t.Name, "zoneid": t.server.ZoneID, "vpcofferingid": vpcOffering.ID, "cidr": "10.2.0.0/16",
	}), "deleteVPC")
	if err != nil {
		return "", err
	}
	if err := t.addTierOffering(ctx); err != nil {
		return "", err
	}
	return t.addNetwork(ctx, t.Client, t.Name, t.owned(api.Params{
		"vpcid": vpc, "aclid": acl.ID, "gateway": "10.2.1.1", "netmask": "255.255.255.0",
	}))
}

// addTierOffering lets traffic out by default, without which 4.20 makes no cluster on a tier.
func (t *Tenant) addTierOffering(ctx context.Context) error {
	services := []string{"Dhcp", "Dns", "UserData", "SourceNat", "StaticNat", "PortForwarding", "Lb", "NetworkACL"}
	params := api.Params{
		"name": t.Name, "displaytext": t.Name, "guestiptype": "Isolated", "traffictype": "Guest", "forvpc": "true", "conservemode": "false",
		"egressdefaultpolicy": "true", "enable": "true", "supportedservices": strings.Join(services, ","),
	}
	for i, service := range services {
		params[fmt.Sprintf("serviceproviderlist[%d].service", i)] = service
		params[fmt.Sprintf("serviceproviderlist[%d].provider", i)] = "VpcVirtualRouter"
	}
	_, err := t.made.create(ctx, t.server.Admin, "createNetworkOffering", params, "deleteNetworkOffering")
	return err
}

// AddSharedNetwork makes a shared network for the tenant's domain, and returns
// its id. There are addresses for one at a time.
func (t *Tenant) AddSharedNetwork(ctx context.Context) (string, error) {
	return t.addNetwork(ctx, t.server.Admin, "DefaultSharedNetworkOffering", sharedRange.with(api.Params{
		"vlan": "950", "acltype": "Domain", "domainid": t.DomainID,
	}))
}

func (t *Tenant) addNetwork(ctx context.Context, c api.Client, offeringName string, params api.Params) (string, error) {
	offering, err := api.First[api.Thing](ctx, t.server.Admin, "listNetworkOfferings", api.Params{"name": offeringName})
	if err != nil {
		return "", err
	}
	params["name"], params["displaytext"], params["zoneid"], params["networkofferingid"] = t.Name, t.Name, t.server.ZoneID, offering.ID
	return t.made.create(ctx, c, "createNetwork", params, "deleteNetwork")
}
