package cloudstack

import (
	"bytes"
	"encoding/csv"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestTheRoleAllowsExactlyTheCommandsThatAreSent(t *testing.T) {
	c, s := scripted(t, result(listOfferings, `{"count":1,"serviceoffering":[{}]}`), refuse("error", 432, "no"))
	_, _ = c.Tags(t.Context(), Cluster{}, Machine{OfferingID: "o", TemplateID: "t"})
	owners := []Cluster{{ProjectID: projectID}, {Account: "a", DomainID: "d"}}
	_, _ = c.Cluster(t.Context(), clusterID)
	_, _ = c.Clusters(t.Context())
	_, _ = c.Version(t.Context())
	_, _ = c.Job(t.Context(), jobID)
	_ = c.Scale(t.Context(), growth())
	_, _ = c.FirewallRules(t.Context(), Cluster{NetworkID: "n"})
	_, _ = c.PortForwards(t.Context(), Cluster{NetworkID: "n"})
	_ = c.CreateFirewallRule(t.Context(), sshRule, growth().Expires)
	_ = c.DeleteFirewallRule(t.Context(), "r1", growth().Expires)
	for _, cluster := range owners {
		_, _ = c.Machines(t.Context(), cluster, []string{"v1"})
		_, _ = c.RootDiskGiB(t.Context(), cluster, "v1")
		_, _ = c.Quota(t.Context(), cluster)
		_, _, _ = c.Quotas(t.Context(), cluster)
		_, _ = c.Siblings(t.Context(), cluster)
	}
	// A new method must be called above, in case it sends a new command.
	if n := reflect.TypeFor[*Client]().NumMethod(); n != 18 {
		t.Errorf("Client has %d methods, and this test knows 18", n)
	}

	data, err := os.ReadFile("../../rbac/cloudstack/cks-autoscaler_User.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if header, last := rows[0], rows[len(rows)-1]; strings.Join(header, ",") != "rule,permission,description" || last[0] != "*" || last[1] != "deny" {
		t.Errorf("the role starts with %v and ends with %v, want the header that CloudStack's import asks for, and a rule that denies the rest", header, last)
	}
	var allowed []string
	for _, row := range rows[1 : len(rows)-1] {
		if row[1] == "allow" {
			allowed = append(allowed, row[0])
		}
	}
	slices.Sort(allowed)
	if sent := slices.Compact(slices.Sorted(slices.Values(s.sent("command")))); !slices.Equal(allowed, sent) {
		t.Errorf("the role allows %v, and the client sends %v", allowed, sent)
	}
}
