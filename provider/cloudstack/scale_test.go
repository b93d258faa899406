package cloudstack

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAScaleRequestAlwaysGivesTheSameBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		removal := growth()
		removal.Size, removal.NodeIDs, removal.ControlOfferingID = 0, []string{"a", "b"}, "medium"
		const head = "&command=scaleKubernetesCluster&customjobid=" + jobID + "&expires=2030-01-02T03%3A04%3A05%2B0000&id=" + clusterID
		for want, r := range map[string]ScaleRequest{
			head + "&response=json&signatureversion=3&size=3&signature=":                                                                               growth(),
			head + "&nodeids=a%2Cb&nodeofferings%5B0%5D.node=control&nodeofferings%5B0%5D.offering=medium&response=json&signatureversion=3&signature=": removal,
		} {
			c, s := scripted(t, accepted.with("Date", "Mon, 01 Jan 2029 00:00:00 GMT"))
			for range 2 {
				if err := c.Scale(t.Context(), r); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Minute)
			}
			if first, second := s.calls[0].body, s.calls[1].body; first != second || !strings.Contains(first, want) {
				t.Errorf("sent\n%s\n%s\nwant twice\n%s", first, second, want)
			}
		}
	})
}

func TestAnUnclearScaleRequestIsNotSent(t *testing.T) {
	for name, spoil := range map[string]func(*ScaleRequest){
		"both":            func(r *ScaleRequest) { r.NodeIDs = []string{"a"} },
		"neither":         func(r *ScaleRequest) { r.Size = 0 },
		"a negative size": func(r *ScaleRequest) { r.Size, r.NodeIDs = -1, []string{"a"} },
		"an empty id":     func(r *ScaleRequest) { r.Size, r.NodeIDs = 0, []string{""} },
		"two ids in one":  func(r *ScaleRequest) { r.Size, r.NodeIDs = 0, []string{"a,b"} },
		"no cluster":      func(r *ScaleRequest) { r.ClusterID = "" },
		"no job id":       func(r *ScaleRequest) { r.JobID = "" },
		"no expiry":       func(r *ScaleRequest) { r.Expires = time.Time{} },
	} {
		c, s := scripted(t, accepted)
		r := growth()
		spoil(&r)
		if err := c.Scale(t.Context(), r); KindOf(err) != BadParameter || len(s.calls) != 0 {
			t.Errorf("%s: got %v after %d calls", name, err, len(s.calls))
		}
	}
}

func TestAReplyThatLeavesAJobPossibleIsAnUnknownOutcome(t *testing.T) {
	for name, a := range map[string]answer{
		"the id is in use":   refuse(scaleCluster, 431, "UUID: "+jobID+" already exists so can't create/update with custom id"),
		"a 530 on a project": refuse(scaleCluster, 530, "Unable to find project by id 7"),
		"no job is named":    result(scaleCluster, `{}`),
		"another is named":   result(scaleCluster, `{"jobid":"other"}`),
	} {
		c, _ := scripted(t, a)
		if err := c.Scale(t.Context(), growth()); KindOf(err) != UnknownOutcome {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
