package cloudstack

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var pagesOfTwo = refuse(listClusters, 530, "Page size can't exceed max allowed page size value: 2")

// pageOf has a cluster for each letter.
func pageOf(count int, ids string) answer {
	var clusters []string
	for _, id := range ids {
		clusters = append(clusters, clusterJSON(string(id), oneVM))
	}
	return listing(count, clusters...)
}

func idsOf(clusters []Cluster) (ids string) {
	for _, cluster := range clusters {
		ids += cluster.ID
	}
	return ids
}

func accountOfType(n int) answer {
	return result(listAccounts, fmt.Sprintf(`{"count":1,"account":[{"accounttype":%d}]}`, n))
}

func TestClustersArePagedWithinTheServersLimitAndListedOnce(t *testing.T) {
	c, s := scripted(t, pagesOfTwo, pageOf(5, "ab"), pageOf(5, "cd"), pageOf(5, "e"), pageOf(2, "af"), pageOf(1, "g"))
	clusters, err := c.Clusters(t.Context())
	got := fmt.Sprint(idsOf(clusters), s.sent("page"), s.sent("pagesize"), s.sent("projectid")[4:], err)
	if want := "abcdefg[1 1 2 3 1 2] [100 2 2 2 2 2] [-1 -1] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAListingIsBegunAgainWhenADeletionMovesAClusterOntoAnEarlierPage(t *testing.T) {
	disturbed := []answer{pageOf(4, "ab"), pageOf(3, "d")}
	for name, tc := range map[string]struct {
		pages   []answer
		ids     string
		shifted bool
	}{
		"once":       {slices.Concat(disturbed, []answer{pageOf(3, "bc"), pageOf(3, "d")}), "bcd", false},
		"every time": {slices.Repeat(disturbed, listingTries), "abd", true},
	} {
		c, _ := scripted(t, slices.Concat([]answer{pagesOfTwo}, tc.pages, []answer{nothing, accountOfType(0)})...)
		if v, err := NewOverview(c).AllClusters(t.Context()); err != nil || idsOf(v.Clusters) != tc.ids || v.Shifted != tc.shifted {
			t.Errorf("%s: got %s, shifted %v, %v", name, idsOf(v.Clusters), v.Shifted, err)
		}
	}
}

func TestPagesThatNeverEndOrFallShortAreAnError(t *testing.T) {
	for _, last := range []answer{pageOf(2, "ab"), pageOf(9, "a")} {
		c, _ := scripted(t, pagesOfTwo, last)
		_, err := c.Clusters(t.Context())
		wantKind(t, err, ServerFault)
	}
}

func TestAnExternalManagedClustersCountsCannotFailAListing(t *testing.T) {
	c, _ := scripted(t, listing(2, `{"id":"a","state":"Running","size":3000000000,"clustertype":"ExternalManaged"}`, clusterJSON("b", oneVM)))
	if clusters, err := c.Clusters(t.Context()); err != nil || idsOf(clusters) != "ab" {
		t.Errorf("got %+v, %v", clusters, err)
	}
}

func TestADomainIsNamedFromRootWhereTheReleaseGivesItsPath(t *testing.T) {
	for path, want := range map[string]string{"": "eu", "/": "ROOT", "/acme/eu/": "ROOT/acme/eu", "ROOT/acme/eu": "ROOT/acme/eu"} {
		c, _ := scripted(t, listing(1, clusterJSON(clusterID, fmt.Sprintf(`%s,"domain":"eu","domainpath":%q`, oneVM, path))))
		if got, err := c.Cluster(t.Context(), clusterID); err != nil || got.Domain != want {
			t.Errorf("%q: got %q, %v, want %q", path, got.Domain, err, want)
		}
	}
}

func TestAProjectThatIsRefusedIsNamedAndOneThatFailsEndsTheListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		twice := result(listProjects, `{"count":2,"project":[{"id":"p","name":"web"},{"id":"p","name":"web"}]}`)
		c, _ := scripted(t, nothing, nothing, accountOfType(2), twice, refuse(listClusters, 530, "Unable to find project by id 7"))
		if v, err := NewOverview(c).AllClusters(t.Context()); err != nil || !slices.Equal(v.RefusedProjects, []string{"web"}) {
			t.Errorf("got %+v, %v", v, err)
		}
		c, _ = scripted(t, nothing, nothing, accountOfType(2), twice, refuse(listClusters, 530, "Internal error"))
		_, err := NewOverview(c).AllClusters(t.Context())
		wantKind(t, err, ServerFault)
	})
}

func TestNoAccountOfAWholeDomainIsTakenForTheCallers(t *testing.T) {
	c, s := scripted(t, nothing, nothing, result(listAccounts, `{"count":2,"account":[{"accounttype":1},{"accounttype":2}]}`), result(listProjects, `{}`))
	if v, err := NewOverview(c).AllClusters(t.Context()); err != nil || v.AccountType != "" || !strings.HasSuffix(strings.Join(s.sent("command"), " "), listProjects) {
		t.Errorf("got %+v, %v after %v", v, err, s.sent("command"))
	}
}

func TestAJobThatBeginsDuringTheLookExplainsAScalingCluster(t *testing.T) {
	none, pending := result(listJobs, `{}`), result(listJobs, `{"count":1,"asyncjobs":[{"jobstatus":0}]}`)
	for want, second := range map[string]answer{"a": none, "": pending} {
		c, _ := scripted(t, none, pageOf(1, "a"), second)
		if clusters, err := NewOverview(c).ScalingWithoutJob(t.Context()); err != nil || idsOf(clusters) != want {
			t.Errorf("got %q, %v, want %q", idsOf(clusters), err, want)
		}
	}
}
