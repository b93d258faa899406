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
	t := &Tenant{server: s, Name: "live-" + strings.ToLower(rand.Text()[:8])}
	var err error
	if t.DomainID, err = s.Admin.Create(ctx, "createDomain", api.Params{"name": t.Name}); err != nil {
		return t, err
	}
	t.made.call(s.Admin, "deleteDomain", api.Params{"id": t.DomainID, "cleanup": "true"})
	if err := s.Admin.Run(ctx, "createAccount", api.Params{
		"username": t.Name, "password": rand.Text(), "accounttype": "0", "domainid": t.DomainID,
		"firstname": "Live", "lastname": "Test", "email": "live@example.com",
	}); err != nil {
		return t, err
	}
	user, err := api.First[api.Thing](ctx, s.Admin, "listUsers", api.Params{"username": t.Name, "domainid": t.DomainID})
	if err != nil {
		return t, err
	}
	reply, err := s.Admin.Do(ctx, "registerUserKeys", api.Params{"id": user.ID})
	if err != nil {
		return t, err
	}
	keys, err := api.Decode[struct{ APIKey, SecretKey string }](reply)
	t.Client = api.Client{URL: s.Admin.URL, APIKey: keys.APIKey, SecretKey: keys.SecretKey}
	return t, err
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
