package server

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// Tenant is a new account with the role User, alone in a new domain.
type Tenant struct {
	// Client has the account's keys.
	api.Client
	// Name is that of the domain, the account and any project.
	Name, DomainID string

	server *Server
	made   made
}

// NewTenant must be followed by Close, even after an error.
func (s *Server) NewTenant(ctx context.Context) (*Tenant, error) {
	return s.newTenant(ctx, api.Params{})
}

// NewSubtenant is NewTenant in a subdomain. It must be closed before its parent.
func (t *Tenant) NewSubtenant(ctx context.Context) (*Tenant, error) {
	return t.server.newTenant(ctx, api.Params{"parentdomainid": t.DomainID})
}

func (s *Server) newTenant(ctx context.Context, domain api.Params) (t *Tenant, err error) {
	t = &Tenant{server: s, Name: "live-" + strings.ToLower(rand.Text()[:8])}
	domain["name"] = t.Name
	if t.DomainID, err = s.Admin.Create(ctx, "createDomain", domain); err != nil {
		return t, err
	}
	t.made.call(s.Admin, "deleteDomain", api.Params{"id": t.DomainID, "cleanup": "true"})
	t.Client, err = t.addAccount(ctx, t.Name, "0")
	return t, err
}

// AddDomainAdmin returns the keys of a new admin of the tenant's domain.
func (t *Tenant) AddDomainAdmin(ctx context.Context) (api.Client, error) {
	return t.addAccount(ctx, t.Name+"-admin", "2")
}

func (t *Tenant) addAccount(ctx context.Context, name, accountType string) (api.Client, error) {
	admin := t.server.Admin
	if err := admin.Run(ctx, "createAccount", api.Params{
		"username": name, "password": rand.Text(), "accounttype": accountType, "domainid": t.DomainID,
		"firstname": "Live", "lastname": "Test", "email": "live@example.com",
	}); err != nil {
		return api.Client{}, err
	}
	user, err := api.First[api.Thing](ctx, admin, "listUsers", api.Params{"account": name, "domainid": t.DomainID})
	if err != nil {
		return api.Client{}, err
	}
	reply, err := admin.Do(ctx, "registerUserKeys", api.Params{"id": user.ID})
	if err != nil {
		return api.Client{}, err
	}
	keys, err := api.Decode[struct{ APIKey, SecretKey string }](reply)
	return api.Client{URL: admin.URL, APIKey: keys.APIKey, SecretKey: keys.SecretKey}, err
}

// Close deletes the domain and all that was made for it.
func (t *Tenant) Close() error { return t.made.undo() }

// EnterProject makes a project, which owns what the tenant makes from now on.
func (t *Tenant) EnterProject(ctx context.Context) (err error) {
	t.Project, err = t.server.Admin.Create(ctx, "createProject", api.Params{
		"name": t.Name, "displaytext": t.Name, "account": t.Name, "domainid": t.DomainID,
	})
	return err
}

// owned names the project, if there is one.
func (t *Tenant) owned(params api.Params) api.Params {
	if t.Project != "" {
		params["projectid"] = t.Project
	}
	return params
}

// Offering describes a service offering.
type Offering struct {
	CPUs, MemoryMB int
	// Tagged ties the offering to hosts that have the tenant's name as a tag.
	Tagged bool
}

// AddOffering returns the new offering's id.
func (t *Tenant) AddOffering(ctx context.Context, o Offering) (string, error) {
	params := api.Params{
		"name": t.Name, "displaytext": t.Name, "domainid": t.DomainID,
		"cpunumber": strconv.Itoa(o.CPUs), "cpuspeed": "100", "memory": strconv.Itoa(o.MemoryMB),
	}
	if o.Tagged {
		params["hosttags"] = t.Name
	}
	return t.made.create(ctx, t.server.Admin, "createServiceOffering", params, "deleteServiceOffering")
}

// AddSpareVM makes a VM on the network that never starts and belongs to no cluster.
func (t *Tenant) AddSpareVM(ctx context.Context, name, network, offering string) error {
	template, err := api.First[api.Thing](ctx, t.Client, "listTemplates", api.Params{"templatefilter": "featured", "zoneid": t.server.ZoneID, "hypervisor": "Simulator"})
	if err != nil {
		return err
	}
	return t.Run(ctx, "deployVirtualMachine", api.Params{
		"name": name, "displayname": name, "startvm": "false",
		"zoneid": t.server.ZoneID, "networkids": network, "templateid": template.ID, "serviceofferingid": offering,
	})
}

// LimitDomain sets a limit of the tenant's domain. -1 lifts it.
func (t *Tenant) LimitDomain(ctx context.Context, r api.Resource, limit int) error {
	return t.server.Admin.Run(ctx, "updateResourceLimit", api.Params{"domainid": t.DomainID, "resourcetype": string(r), "max": strconv.Itoa(limit)})
}

// LimitAccount sets a limit of the tenant's account.
func (t *Tenant) LimitAccount(ctx context.Context, r api.Resource, limit int) error {
	return t.server.Admin.Run(ctx, "updateResourceLimit", api.Params{
		"account": t.Name, "domainid": t.DomainID, "resourcetype": string(r), "max": strconv.Itoa(limit),
	})
}

// LimitProject sets a limit of the project that the tenant has entered.
func (t *Tenant) LimitProject(ctx context.Context, r api.Resource, limit int) error {
	return t.server.Admin.Run(ctx, "updateResourceLimit", api.Params{"projectid": t.Project, "resourcetype": string(r), "max": strconv.Itoa(limit)})
}
