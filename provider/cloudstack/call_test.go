package cloudstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFailureIsToldApartAndOnlyReadsAreRetried(t *testing.T) {
	envelope := func(code int) func(string) answer {
		return func(command string) answer { return refuse(command, code, "no") }
	}
	fixed := func(a answer) func(string) answer { return func(string) answer { return a } }
	page := func(status int) func(string) answer { return fixed(answer{status: status, body: "<html>no</html>"}) }
	for name, tc := range map[string]struct {
		answer      func(command string) answer
		read, scale Kind
		reads       int
	}{
		"401":                {envelope(401), Authentication, Authentication, 1},
		"429":                {envelope(429), Throttled, Throttled, 4},
		"431":                {envelope(431), BadParameter, BadParameter, 1},
		"432":                {fixed(refuse("error", 432, "no")), Role, Role, 1},
		"503":                {envelope(503), Unavailable, Unavailable, 4},
		"530":                {envelope(530), ServerFault, UnknownOutcome, 4},
		"531":                {envelope(531), Permission, Permission, 1},
		"a proxy's 401":      {page(401), Unreachable, UnknownOutcome, 4},
		"a proxy's 404":      {page(404), Unreachable, UnknownOutcome, 1},
		"a proxy's 429":      {page(429), Throttled, UnknownOutcome, 4},
		"a proxy's 431":      {page(431), Unreachable, UnknownOutcome, 4},
		"a proxy's 503":      {page(503), Unreachable, UnknownOutcome, 4},
		"a gateway's JSON":   {fixed(answer{status: 503, body: `{"errorcode":503}`}), Unreachable, UnknownOutcome, 4},
		"a login page":       {page(200), Unreachable, UnknownOutcome, 4},
		"no body":            {fixed(answer{status: 200}), Unreachable, UnknownOutcome, 4},
		"another's envelope": {fixed(refuse("listZones", 431, "no")), Unreachable, UnknownOutcome, 4},
		"a broken pipe":      {fixed(answer{err: io.ErrClosedPipe}), Unreachable, UnknownOutcome, 4},
		"a timeout":          {fixed(answer{hang: true}), Unreachable, UnknownOutcome, 4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, reads := scripted(t, tc.answer(listClusters))
				_, err := c.Cluster(t.Context(), clusterID)
				wantKind(t, err, tc.read)
				c, polls := scripted(t, tc.answer(queryJob))
				_, err = c.Job(t.Context(), jobID)
				wantKind(t, err, tc.read)
				c, scales := scripted(t, tc.answer(scaleCluster))
				wantKind(t, c.Scale(t.Context(), growth()), tc.scale)
				if len(reads.calls) != tc.reads || len(polls.calls) != 1 || len(scales.calls) != 1 {
					t.Errorf("%d listings, %d polls and %d scale calls, want %d, 1 and 1", len(reads.calls), len(polls.calls), len(scales.calls), tc.reads)
				}
			})
		})
	}
}

func TestAReplyCutAnywhereIsNeverBelieved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		each := func(whole answer, kind Kind, do func(*Client) error) {
			for n := range len(whole.body) {
				c, _ := scripted(t, answer{status: whole.status, body: whole.body[:n]})
				wantKind(t, do(c), kind)
			}
		}
		scale := func(c *Client) error { return c.Scale(t.Context(), growth()) }
		each(accepted, UnknownOutcome, scale)
		each(refuse(scaleCluster, 431, "no"), UnknownOutcome, scale)
		each(found, Unreachable, func(c *Client) error { _, err := c.Cluster(t.Context(), clusterID); return err })
		each(noSuchEntity(queryJob, "jobid", jobID), Unreachable, func(c *Client) error { _, err := c.Job(t.Context(), jobID); return err })
	})
}

func TestAReadBacksOffAndWaitsAsLongAsItIsAskedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{answers: []answer{
			{status: 200, body: strings.TrimSuffix(found.body, "}")},
			{status: 502},
			refuse(listClusters, 429, "please retry after [1700] ms."),
			refuse(listClusters, 429, "please retry after 2300 ms."),
			answer{status: 429}.with("Retry-After", "9"),
			found,
		}}
		var outcomes []string
		c := mustNew(t, testSettings, Options{Transport: s, ReadAttempts: 6, Observe: func(_, outcome string, _ time.Duration) {
			outcomes = append(outcomes, outcome)
		}})
		clusters, err := list(t.Context(), c, c.endpoint.Load(), request{command: listClusters}, "kubernetescluster", decodeCluster)
		if err != nil || len(clusters) != 1 {
			t.Fatalf("got %v, %v, want the one cluster of the last attempt", clusters, err)
		}
		var waits []time.Duration
		for i, next := range s.calls[1:] {
			waits = append(waits, next.at.Sub(s.calls[i].at))
		}
		if got, want := fmt.Sprint(waits, outcomes), "[250ms 500ms 1.7s 2.3s 9s] [unreachable unreachable throttled throttled throttled ok]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestALongWaitIsLeftToTheCaller(t *testing.T) {
	c, s := scripted(t, refuse(listClusters, 429, "please retry after [90000] ms."))
	_, err := c.Clusters(t.Context())
	if e := wantKind(t, err, Throttled); e.RetryAfter != 90*time.Second || len(s.calls) != 1 {
		t.Errorf("RetryAfter %v after %d calls, want 1m30s after 1", e.RetryAfter, len(s.calls))
	}
}

func TestAReadEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := scripted(t, answer{hang: true})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Clusters(ctx); !errors.Is(err, context.DeadlineExceeded) || len(s.calls) != 1 {
			t.Errorf("got %v after %d calls, want the deadline after 1", err, len(s.calls))
		}
	})
}

func TestExpiryFollowsTheServersClock(t *testing.T) {
	for _, skew := range []time.Duration{3 * time.Hour, -3 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			server := time.Now().Add(skew).UTC()
			date := server.Format(http.TimeFormat)
			refused := refuse(listClusters, 401, "no").with("Date", date)
			c, s := scripted(t, refused, found.with("Date", date), refused)
			if _, err := c.Cluster(t.Context(), clusterID); err != nil {
				t.Fatal(err)
			}
			if got, want := s.sent("expires")[1], server.Add(10*time.Minute).Format("2006-01-02T15:04:05+0000"); got != want {
				t.Errorf("expires %s, want %s", got, want)
			}
			_, err := c.Cluster(t.Context(), clusterID)
			if wantKind(t, err, Authentication); len(s.calls) != 3 {
				t.Errorf("%d calls, want no retry of a 401 once the clock is right", len(s.calls))
			}
			time.Sleep(time.Minute)
			if c.Skew() != skew || !c.Now().Equal(server.Add(time.Minute)) {
				t.Errorf("skew %v and time %v, want %v and a minute past %v", c.Skew(), c.Now(), skew, server)
			}
		})
	}
}

func TestOurClockStandsUnlessCloudStacksReplyContradictsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(900 * time.Millisecond)
		now := time.Now().UTC()
		for name, a := range map[string]answer{
			"no Date":             found,
			"a Date that agrees":  found.with("Date", now.Format(http.TimeFormat)),
			"a proxy page's Date": answer{status: 404}.with("Date", now.Add(time.Hour).Format(http.TimeFormat)),
		} {
			c, _ := scripted(t, a)
			if _, _ = c.Cluster(t.Context(), clusterID); !c.Now().Equal(now) {
				t.Errorf("%s moved the clock to %v", name, c.Now())
			}
		}
	})
}
