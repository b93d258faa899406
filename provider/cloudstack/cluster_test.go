package cloudstack

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

var (
	oldCluster = listing(1, `{"id":"`+clusterID+`","name":"web","state":"Running","size":2,"masternodes":1,"cpunumber":"6",
		"serviceofferingid":"small","account":"ops","domainid":"root","zonename":"z1","kubernetesversionname":"v1.28",
		"virtualmachines":[{"id":"v1","name":"web-node-1","state":"Running","nic":[{"id":"n1"}],"details":{"rootdisksize":"big"}}]}`)
	newCluster = listing(1, `{"id":"`+clusterID+`","name":"web\u001b\n","state":"Alert","size":"2","controlnodes":3,"etcdnodes":1,
		"clustertype":"CloudManaged","autoscalingenabled":"true","minsize":1,"maxsize":9,"projectid":"p1","etcdips":{},"account":null,
		"workerofferingid":"large","controlofferingid":"medium","virtualmachines":[
		{"id":"v1","name":"x","state":"Stopped","isexternalnode":true,"isetcdnode":false,"details":[]},
		{"id":"v2","name":"e","state":"Running","isexternalnode":false,"isetcdnode":true,"details":{"rootdisksize":"20"}}]}`)
)

func TestOldAndNewListingsAreRead(t *testing.T) {
	c, _ := scripted(t, oldCluster, newCluster)
	for _, want := range []Cluster{{
		ID: clusterID, Name: "web", State: "Running", Managed: true, Size: 2, ControlNodes: 1, CPUs: 6,
		OfferingID: "small", Account: "ops", DomainID: "root", ZoneName: "z1", KubernetesVersion: "v1.28",
		VMs: []VM{{ID: "v1", Name: "web-node-1", State: "Running"}},
	}, {
		ID: clusterID, Name: "web", State: "Alert", Managed: true, Size: 2, ControlNodes: 3, EtcdNodes: 1,
		Autoscaling: true, MinSize: 1, MaxSize: 9, PerRole: true, WorkerOfferingID: "large", ControlOfferingID: "medium", ProjectID: "p1",
		VMs: []VM{{ID: "v1", Name: "x", State: "Stopped", External: true}, {ID: "v2", Name: "e", State: "Running", Etcd: true, RootDiskGiB: 20}},
	}} {
		got, err := c.Cluster(t.Context(), strings.ToUpper(clusterID))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestFalseVMFlagsAloneShowANewServer(t *testing.T) {
	c, _ := scripted(t, listing(1, clusterJSON(clusterID, `"virtualmachines":[{"id":"v1","isetcdnode":false}]`)))
	if got, err := c.Cluster(t.Context(), clusterID); err != nil || !got.PerRole {
		t.Errorf("got %+v, %v, want PerRole", got, err)
	}
}

func TestADoubtfulListingIsAnError(t *testing.T) {
	for name, tc := range map[string]struct {
		answer answer
		kind   Kind
		text   string
	}{
		"empty":             {nothing, NotFound, "not visible"},
		"another cluster":   {listing(1, clusterJSON("other", oneVM)), NotFound, "not visible"},
		"an unknown id":     {noSuchEntity(listClusters, "id", clusterID), NotFound, "check the cluster id"},
		"a wrong project":   {noSuchEntity(listClusters, "projectid", projectID), BadParameter, "projectid"},
		"another's project": {refuse(listClusters, 530, "Account ops can't access project id=7"), Permission, "project"},
		"a deleted project": {refuse(listClusters, 530, "Unable to find project by id 7"), Permission, "project"},
		"a count alone":     {listing(1), ServerFault, "count"},
		"no VMs":            {listing(1, clusterJSON(clusterID, `"virtualmachines":[]`)), ServerFault, "without VMs"},
		"unmanaged, no VMs": {listing(1, clusterJSON(clusterID, `"clustertype":"ExternalManaged"`)), ServerFault, "ExternalManaged"},
		"no size":           {listing(1, strings.Replace(clusterJSON(clusterID, oneVM), `"size":1,`, "", 1)), Unreachable, "size"},
		"a negative size":   {listing(1, clusterJSON(clusterID, oneVM+`,"size":-1`)), Unreachable, "whole number"},
		"a VM with no id":   {listing(1, clusterJSON(clusterID, `"virtualmachines":[{}]`)), Unreachable, "its id"},
		"an unclear role":   {listing(1, clusterJSON(clusterID, `"virtualmachines":[{"id":"v","isetcdnode":"?"}]`)), Unreachable, "flag"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := scripted(t, tc.answer)
				_, err := c.Cluster(t.Context(), clusterID)
				if e := wantKind(t, err, tc.kind); !strings.Contains(e.Text, tc.text) {
					t.Errorf("got %q, want %q in it", e.Text, tc.text)
				}
			})
		})
	}
}

func TestAClusterInAProjectIsSearchedForOnlyOnce(t *testing.T) {
	c, s := scripted(t, nothing, found)
	for range 3 {
		if _, err := c.Cluster(t.Context(), clusterID); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := s.sent("projectid"), []string{"", "-1", "-1", "-1"}; !slices.Equal(got, want) {
		t.Errorf("projectid %q, want %q", got, want)
	}
}

func TestAConfiguredProjectIsTheOnlyPlaceSearched(t *testing.T) {
	settings, s := testSettings, &script{answers: []answer{nothing}}
	settings.ProjectID = projectID
	c := mustNew(t, settings, Options{Transport: s})
	_, err := c.Cluster(t.Context(), clusterID)
	wantKind(t, err, NotFound)
	if _, err := c.Clusters(t.Context()); err != nil || !slices.Equal(s.sent("projectid"), []string{projectID, projectID}) {
		t.Errorf("got %v with projectid %q", err, s.sent("projectid"))
	}
}
