package cloudstack

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

var sshRule = FirewallRule{AddressID: "a1", Protocol: "tcp", StartPort: 2222, EndPort: 2224, Sources: []string{"192.0.2.0/24", "198.51.100.7/32"}}

func TestFirewallRulesAreThoseAtTheClustersAddressOldestFirst(t *testing.T) {
	// Ports were strings before 4.17.
	c, _ := scripted(t, result("listfirewallrules", `{"count":3,"firewallrule":[
		{"id":"r3","ipaddressid":"a1","ipaddress":"192.0.2.10","protocol":"icmp","state":"Add","cidrlist":"0.0.0.0/0"},
		{"id":"r2","ipaddressid":"a2","ipaddress":"192.0.2.11","protocol":"tcp","state":"Active","startport":1,"endport":65535},
		{"id":"r1","ipaddressid":"a1","ipaddress":"192.0.2.10","protocol":"TCP","state":"Active","startport":"2222","endport":"2224",
		 "cidrlist":"192.0.2.0/24, 198.51.100.7/32"}]}`))
	oldest := sshRule
	oldest.ID, oldest.State = "r1", "Active"
	want := []FirewallRule{oldest, {ID: "r3", AddressID: "a1", Protocol: "icmp", State: "Add", Sources: []string{"0.0.0.0/0"}}}
	got, err := c.FirewallRules(t.Context(), Cluster{NetworkID: "n", Address: "192.0.2.10"})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; (-want +got):\n%s", err, diff)
	}
}

func TestTheRulesOfAProjectsNetworkAreFoundForAMembersOwnCluster(t *testing.T) {
	none := result("listfirewallrules", `{}`)
	c, s := scripted(t, none, none, result("listfirewallrules", `{"count":1,"firewallrule":[{"id":"r1"}]}`))
	got, err := c.FirewallRules(t.Context(), Cluster{NetworkID: "n", AddressID: "a1"})
	if err != nil || len(got) != 1 || s.sent("projectid")[2] != "-1" || s.sent("ipaddressid")[2] != "a1" {
		t.Errorf("got %v, %v, after asking for the projects %q", got, err, s.sent("projectid"))
	}
}

func TestARuleThatCloudStackWouldWidenIsNotSent(t *testing.T) {
	c, s := scripted(t, accepted)
	for _, rule := range []FirewallRule{{StartPort: 2222, EndPort: 2224}, {Sources: sshRule.Sources}} {
		wantKind(t, c.CreateFirewallRule(t.Context(), rule, growth().Expires), BadParameter)
	}
	if sent := s.sent("command"); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}
