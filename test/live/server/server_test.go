package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

func TestAServerThatMayHaveARealHypervisorIsRefusedBeforeAnyChange(t *testing.T) {
	const (
		simulatedHost = `{"name":"h1","hypervisor":"Simulator"}`
		simulator     = `{"count":1,"api":[{"name":"configureSimulator"}]}`
	)
	for name, c := range map[string]struct {
		replies map[string]string
		want    string
	}{
		"a KVM host beside a simulated one": {map[string]string{
			"listHosts": `{"host":[` + simulatedHost + `,{"name":"h2","hypervisor":"KVM"}]}`, "listClusters": `{}`, "listApis": simulator,
		}, `h2 has the hypervisor "KVM"`},
		"a VMware cluster with no host yet": {map[string]string{
			"listHosts": `{}`, "listClusters": `{"cluster":[{"name":"c1","hypervisortype":"VMware"}]}`, "listApis": simulator,
		}, `c1 has the hypervisor "VMware"`},
		"a host that does not say": {map[string]string{
			"listHosts": `{"host":[{"name":"h3"}]}`, "listClusters": `{}`, "listApis": simulator,
		}, `h3 has the hypervisor ""`},
		"a new server without the simulator": {map[string]string{"listHosts": `{}`, "listClusters": `{}`}, "built without the Simulator"},
		"keys that may not list hosts":       {map[string]string{"listApis": simulator}, "root admin's keys"},
	} {
		t.Run(name, func(t *testing.T) {
			mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				command := r.FormValue("command")
				if !strings.HasPrefix(command, "list") {
					t.Errorf("it sent %s", command)
				}
				reply, known := c.replies[command]
				if !known {
					w.WriteHeader(432)
					reply = `{"errorcode":432,"errortext":"not available"}`
				}
				fmt.Fprintf(w, `{"response":%s}`, reply)
			}))
			defer mock.Close()
			_, err := Open(t.Context(), api.Client{URL: mock.URL}, Options{})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}
