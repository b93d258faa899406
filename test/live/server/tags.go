package server

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

// A tenant's tag is its name.

// TagHosts gives every host the tenant's tag, until UntagHosts or Close.
func (t *Tenant) TagHosts(ctx context.Context) error {
	t.made.add(t.UntagHosts)
	return t.retagHosts(ctx, t.Name)
}

// UntagHosts leaves no host for a Tagged offering. VMs that run stay.
func (t *Tenant) UntagHosts(ctx context.Context) error { return t.retagHosts(ctx) }

func (t *Tenant) retagHosts(ctx context.Context, own ...string) error {
	s := t.server
	s.mu.Lock()
	defer s.mu.Unlock()
	hosts, err := api.List[struct{ ID, HostTags string }](ctx, s.Admin, "listHosts", api.Params{"type": "Routing", "zoneid": s.ZoneID})
	for _, host := range hosts {
		err = errors.Join(err, s.Admin.Run(ctx, "updateHost", api.Params{"id": host.ID, "hosttags": t.replaceOwn(host.HostTags, own)}))
	}
	return err
}

// LimitTaggedVMs limits the account's VMs that have the tenant's tag. Only those
// made from now on count. It needs 4.20.
func (t *Tenant) LimitTaggedVMs(ctx context.Context, limit int) error {
	t.made.add(func(ctx context.Context) error { return t.countTags(ctx) })
	if err := t.countTags(ctx, t.Name); err != nil {
		return err
	}
	return t.server.Admin.Run(ctx, "updateResourceLimit", api.Params{
		"account": t.Name, "domainid": t.DomainID, "resourcetype": string(api.VMs), "tag": t.Name, "max": strconv.Itoa(limit),
	})
}

func (t *Tenant) countTags(ctx context.Context, own ...string) error {
	const setting = "resource.limit.host.tags"
	s := t.server
	s.mu.Lock()
	defer s.mu.Unlock()
	counted, err := s.Setting(ctx, setting)
	if err != nil {
		return err
	}
	return s.Admin.Run(ctx, "updateConfiguration", api.Params{"name": setting, "value": t.replaceOwn(counted, own)})
}

// replaceOwn keeps the other tenants' part of a list of tags.
func (t *Tenant) replaceOwn(tags string, own []string) string {
	others := slices.DeleteFunc(strings.Split(tags, ","), func(tag string) bool { return tag == "" || tag == t.Name })
	return strings.Join(append(others, own...), ",")
}
