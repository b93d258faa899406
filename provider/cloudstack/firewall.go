package cloudstack

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// FirewallRule lets traffic in at a public address of an isolated network.
type FirewallRule struct {
	ID, AddressID string
	// Protocol is in lower case.
	Protocol string
	// State is Active once the router has the rule, and Revoke while it is deleted.
	State string
	// StartPort and EndPort are 0 in a rule that names no ports.
	StartPort, EndPort int
	// Sources are networks, such as "0.0.0.0/0".
	Sources []string
}

// PortForward sends public ports to a VM's.
type PortForward struct{ PublicStart, PublicEnd, PrivateStart int }

// FirewallRules returns the ingress rules at the cluster's own address, oldest
// first. A VPC tier and a shared network have none.
func (c *Client) FirewallRules(ctx context.Context, cluster Cluster) ([]FirewallRule, error) {
	type listed struct {
		ID        name   `json:"id"`
		AddressID name   `json:"ipaddressid"`
		Address   name   `json:"ipaddress"`
		Protocol  name   `json:"protocol"`
		State     name   `json:"state"`
		StartPort number `json:"startport"`
		EndPort   number `json:"endport"`
		Sources   string `json:"cidrlist"`
	}
	all, err := listOnNetwork[listed](ctx, c, cluster, listFirewallRules, "firewallrule")
	all = slices.DeleteFunc(all, func(r listed) bool { return r.Address.String() != cluster.Address })
	// The rules of another owner's network are left out. Asked by address,
	// CloudStack refuses instead, or shows them among those of the caller's projects.
	for _, scope := range [][]param{ownedBy(cluster), {listAll, allProjects}} {
		if err == nil && len(all) == 0 && cluster.AddressID != "" {
			all, err = listOf[listed](ctx, c, listFirewallRules, "firewallrule", append(scope, param{"ipaddressid", cluster.AddressID})...)
		}
	}
	var rules []FirewallRule
	// CloudStack lists the newest first.
	for _, r := range slices.Backward(all) {
		rules = append(rules, FirewallRule{
			ID: r.ID.String(), AddressID: r.AddressID.String(), Protocol: strings.ToLower(r.Protocol.String()), State: r.State.String(),
			StartPort: r.StartPort.n, EndPort: r.EndPort.n,
			Sources: strings.Fields(strings.ReplaceAll(printable(r.Sources), ",", " ")),
		})
	}
	return rules, err
}

// PortForwards returns those of the cluster's network, at any of its addresses.
func (c *Client) PortForwards(ctx context.Context, cluster Cluster) ([]PortForward, error) {
	type listed struct {
		PublicStart  number `json:"publicport"`
		PublicEnd    number `json:"publicendport"`
		PrivateStart number `json:"privateport"`
	}
	all, err := listOnNetwork[listed](ctx, c, cluster, listPortForwards, "portforwardingrule")
	var forwards []PortForward
	for _, f := range all {
		forwards = append(forwards, PortForward{f.PublicStart.n, f.PublicEnd.n, f.PrivateStart.n})
	}
	return forwards, err
}

func listOnNetwork[T any](ctx context.Context, c *Client, cluster Cluster, command, key string) ([]T, error) {
	if cluster.NetworkID == "" {
		return nil, nil
	}
	return listOf[T](ctx, c, command, key, append(ownedBy(cluster), param{"networkid", cluster.NetworkID})...)
}

// CreateFirewallRule asks for a rule like this one, but for its id and state. The
// rule is listed at once, and takes effect a moment later. CloudStack refuses a
// second one with the same ports and sources, so the call is safe to repeat.
func (c *Client) CreateFirewallRule(ctx context.Context, r FirewallRule, expires time.Time) error {
	// CloudStack would take a rule without these for one that opens more.
	if len(r.Sources) == 0 || r.StartPort < 1 || r.EndPort < r.StartPort {
		return notSent(createFirewallRule, "the rule needs its ports and its sources")
	}
	return c.startJob(ctx, expires, createFirewallRule, []param{
		{"ipaddressid", r.AddressID}, {"protocol", r.Protocol}, {"cidrlist", strings.Join(r.Sources, ",")},
		{"startport", strconv.Itoa(r.StartPort)}, {"endport", strconv.Itoa(r.EndPort)},
	})
}

// DeleteFirewallRule asks for a rule's deletion, which takes a moment.
func (c *Client) DeleteFirewallRule(ctx context.Context, id string, expires time.Time) error {
	return c.startJob(ctx, expires, deleteFirewallRule, []param{{"id", id}})
}

// startJob is for a job whose end the caller sees in a listing.
func (c *Client) startJob(ctx context.Context, expires time.Time, command string, params []param) error {
	if err := c.attempt(ctx, c.endpoint.Load(), request{command: command, params: params}, expires, &anyReceipt{}); err != nil {
		return err
	}
	return nil
}

// anyReceipt names a job whose id the server chose.
type anyReceipt struct{ receipt }

func (r *anyReceipt) check() error {
	if r.given == "" {
		return errors.New("it names no job")
	}
	return nil
}
