package cloudstack

import "testing"

var capabilities = result(listCapabilities, `{"capability":{"securitygroupsenabled":false,"cloudstackversion":"4.20.1.0"}}`)

func TestTheVersionIsReadUnlessHiddenOrDenied(t *testing.T) {
	c, _ := scripted(t, capabilities, result(listCapabilities, `{"capability":{}}`), refuse("error", 432, "no"))
	for _, want := range []string{"4.20.1.0", ""} {
		if got, err := c.Version(t.Context()); err != nil || got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	_, err := c.Version(t.Context())
	wantKind(t, err, Role)
}
