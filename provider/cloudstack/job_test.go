package cloudstack

import (
	"strings"
	"testing"
)

func TestAJobsStateAndReasonAreRead(t *testing.T) {
	for inner, want := range map[string]Job{
		`{"jobstatus":0}`: {State: JobPending},
		`{"jobresult":{"kubernetescluster":{"virtualmachines":[{}]}},"jobstatus":1}`: {State: JobSucceeded},
		`{"jobstatus":2,"jobresult":{"errorcode":530,"errortext":"no room"}}`:        {JobFailed, "no room"},
		`{"jobstatus":"2","jobresult":"no room"}`:                                    {JobFailed, "no room"},
		"{\"jobstatus\":2,\"jobresult\":{\"errortext\":\"bare\x1bescape\"}}":         {JobFailed, "bare escape"},
		`{"jobstatus":2,"jobresult":{"errortext":"` + testSettings.SecretKey + `"}}`: {JobFailed, redacted},
		`{"jobstatus":2,"jobresultcode":530}`:                                        {JobFailed, "management server restarts"},
		`{"jobstatus":3,"jobresult":null}`:                                           {JobFailed, "no reason"},
	} {
		c, _ := scripted(t, result(queryJob, inner))
		if got, err := c.Job(t.Context(), jobID); err != nil || got.State != want.State || !strings.Contains(got.Text, want.Text) {
			t.Errorf("%s: got %v, %v, want %v", inner, got, err, want)
		}
	}
}

func TestOnlyCloudStacksOwnWordMakesAJobUnknown(t *testing.T) {
	unknown := noSuchEntity(queryJob, "jobid", jobID)
	for name, tc := range map[string]struct {
		answer answer
		want   Kind
	}{
		"never stored":       {unknown, NotFound},
		"purged just now":    {refuse(queryJob, 431, "Unable to find a job by id 7"), NotFound},
		"another 431":        {refuse(queryJob, 431, "Received value containing illegal ASCII characters"), BadParameter},
		"another id":         {noSuchEntity(queryJob, "jobid", clusterID), BadParameter},
		"another's job":      {refuse(queryJob, 531, "not authorized to see job"), Permission},
		"those words in 530": {refuse(queryJob, 530, "Unable to find a job by id 7"), ServerFault},
		"those words bare":   {answer{status: 431, body: jobID + " entity does not exist"}, Unreachable},
		"an empty reply":     {result(queryJob, `{}`), Unreachable},
		"a new status":       {result(queryJob, `{"jobstatus":7}`), Unreachable},
	} {
		c, _ := scripted(t, tc.answer)
		if _, err := c.Job(t.Context(), jobID); KindOf(err) != tc.want {
			t.Errorf("%s: got %v (%v), want %v", name, err, KindOf(err), tc.want)
		}
	}
}
