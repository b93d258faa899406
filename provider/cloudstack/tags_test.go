package cloudstack

import (
	"reflect"
	"testing"
)

func TestTaggedQuotasAreReadInTheUnitsOfTheOwnersQuota(t *testing.T) {
	c, _ := scripted(t, result(listAccounts, `{"count":1,"account":[{"name":"ops","domainid":"root","vmavailable":"9","taggedresources":[
		{"resourcetype":0,"tag":"gpu","limit":2,"total":1,"available":1},{"resourcetype":8,"tag":"gpu","limit":-1,"total":4,"available":-1},
		{"resourcetype":9,"tag":"gpu","limit":4096,"total":4097,"available":-1},{"resourcetype":99,"tag":"gpu","limit":1,"available":1},
		{"resourcetype":10,"tag":"ssd","limit":21474836480,"total":1073741825,"available":20401094655}]}]}`))
	quota, tagged, err := c.Quotas(t.Context(), Cluster{Account: "ops", DomainID: "root"})
	want := map[string]Quota{
		"gpu": {VMs: Available{Known: true, Amount: 1}, CPUs: Available{Known: true, Unlimited: true}, MemoryMiB: Available{Known: true}},
		"ssd": {StorageGiB: Available{Known: true, Amount: 18}},
	}
	if err != nil || quota.VMs.Amount != 9 || !reflect.DeepEqual(tagged, want) {
		t.Errorf("got %+v, %+v, %v, want %+v", quota, tagged, err, want)
	}
}

func TestTagsComeFromTheOfferingAndFromATemplateThatIsVisible(t *testing.T) {
	offering := result(listOfferings, `{"count":1,"serviceoffering":[{"hosttags":"gpu, rack 1","storagetags":"ssd"}]}`)
	for name, tc := range map[string]struct {
		template answer
		want     []string
	}{
		"visible":  {result(listTemplates, `{"count":2,"template":[{"templatetag":"win"},{"templatetag":"win"}]}`), []string{"gpu", "rack 1", "win"}},
		"unlisted": {result(listTemplates, `{}`), []string{"gpu", "rack 1"}},
		"private":  {refuse(listTemplates, 531, "no"), []string{"gpu", "rack 1"}},
	} {
		c, _ := scripted(t, offering, tc.template)
		got, err := c.Tags(t.Context(), Cluster{}, Machine{OfferingID: "o", TemplateID: "t"})
		if want := (Tags{Host: tc.want, Storage: []string{"ssd"}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v, want %+v", name, got, err, want)
		}
	}
	c, _ := scripted(t, offering, refuse(listTemplates, 432, "no"))
	_, err := c.Tags(t.Context(), Cluster{}, Machine{OfferingID: "o", TemplateID: "t"})
	wantKind(t, err, Role)
	c, _ = scripted(t, result(listOfferings, `{}`))
	_, err = c.Tags(t.Context(), Cluster{}, Machine{OfferingID: "o"})
	wantKind(t, err, NotFound)
}
