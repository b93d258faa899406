package cloudstack

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOnlyWhatCloudStackNamesAListingOrAQueryIsClassedAsARead(t *testing.T) {
	for command, effect := range effects {
		want := writes
		if strings.HasPrefix(command, "list") || strings.HasPrefix(command, "query") {
			want = reads
		}
		if effect != want {
			t.Errorf("%s has effect %d, want %d", command, effect, want)
		}
	}
}

func TestAnUnclassedCommandIsNotSentAndAWriteIsNotSentAsARead(t *testing.T) {
	c, s := scripted(t, accepted)
	e := c.endpoint.Load()
	wantKind(t, c.attempt(t.Context(), e, request{command: "deleteVolume"}, time.Now(), &receipt{}), BadParameter)
	wantKind(t, c.read(t.Context(), e, request{command: scaleCluster}, &receipt{}), BadParameter)
	if sent := s.sent("command"); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestEveryCallOfTheClientSendsAClassedCommand(t *testing.T) {
	c, s := scripted(t, refuse("error", 432, "no"))
	arguments := []any{t.Context(), clusterID, []string{"v1"}, Cluster{ProjectID: projectID, NetworkID: "n"}, growth(), sshRule, Machine{}, StartVM("v1"), growth().Expires}
	for method, call := range reflect.ValueOf(c).Methods() {
		// A method that takes no context makes no call.
		if call.Type().NumIn() == 0 || !reflect.TypeOf(t.Context()).AssignableTo(call.Type().In(0)) {
			continue
		}
		var in []reflect.Value
		for wanted := range call.Type().Ins() {
			i := slices.IndexFunc(arguments, func(a any) bool { return reflect.TypeOf(a).AssignableTo(wanted) })
			if i < 0 {
				t.Fatalf("%s takes a %s; add one to this test", method.Name, wanted)
			}
			in = append(in, reflect.ValueOf(arguments[i]))
		}
		before := len(s.sent("command"))
		out := call.Call(in)
		if len(s.sent("command")) == before {
			t.Errorf("%s sent nothing: %v", method.Name, out[len(out)-1])
		}
	}
}
