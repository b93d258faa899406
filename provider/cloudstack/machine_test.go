package cloudstack

import (
	"slices"
	"testing"
)

var threeMachines = result(listMachines, `{"count":3,"virtualmachine":[
	{"id":"a","serviceofferingid":"small","cpunumber":2,"memory":4096},{"id":"b","vgpu":"passthrough"},{"id":"c","vgpu":"x","gpucount":4}]}`)

func TestMachinesGiveSizesAndBothKindsOfGPU(t *testing.T) {
	c, s := scripted(t, threeMachines)
	got, err := c.Machines(t.Context(), Cluster{ProjectID: projectID}, []string{"a", "b", "c"})
	want := []Machine{{ID: "a", OfferingID: "small", CPUs: 2, MemoryMiB: 4096}, {ID: "b", GPUs: 1}, {ID: "c", GPUs: 4}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if form := s.calls[0].form; form.Get("ids") != "a,b,c" || form.Get("details") != "servoff,backoff,tmpl" || form.Get("projectid") != projectID {
		t.Errorf("sent %v", form)
	}
}

func TestMachinesAsksInBatchesAndNeverForAll(t *testing.T) {
	for ids, calls := range map[int]int{0: 0, idsPerCall: 1, idsPerCall + 1: 2} {
		c, s := scripted(t, threeMachines)
		if _, err := c.Machines(t.Context(), Cluster{}, slices.Repeat([]string{"a"}, ids)); err != nil || len(s.calls) != calls {
			t.Errorf("%d ids took %d calls (%v), want %d", ids, len(s.calls), err, calls)
		}
	}
}
