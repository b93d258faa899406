package cloudstack

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

const (
	clusterID = "0b6f1c1e-6f0a-4b53-9d0e-2a7c5e8f4d11"
	jobID     = "7d2e9a40-1c35-4f68-8b7a-90e1f2a3b4c5"
	projectID = "c4a1d7e2-53b8-4e09-a6f1-3d2c1b0a9e87"
)

var testSettings = Settings{URL: "https://cloud.test/client/api", APIKey: "Api+Key/For~Tests", SecretKey: "Secret=Key#For;Tests"}

// answer is one scripted HTTP reply.
type answer struct {
	status int
	body   string
	header http.Header
	err    error
	// hang holds the reply back until the request's context ends.
	hang bool
}

func result(command, inner string) answer {
	return answer{status: 200, body: fmt.Sprintf(`{"%sresponse":%s}`, strings.ToLower(command), inner)}
}

func refuse(command string, code int, text string) answer {
	a := result(command, fmt.Sprintf(`{"uuidList":[],"errorcode":%d,"errortext":%q}`, code, text))
	a.status = code
	return a
}

func (a answer) with(header, value string) answer {
	a.header = http.Header{header: {value}}
	return a
}

func noSuchEntity(command, parameter, id string) answer {
	return refuse(command, 431, "Unable to execute API command due to invalid value. Invalid parameter "+parameter+" value="+id+
		" due to incorrect long value format, or entity does not exist")
}

const oneVM = `"virtualmachines":[{"id":"v1","name":"a-node-1","state":"Running"}]`

func clusterJSON(id, rest string) string {
	return fmt.Sprintf(`{"id":%q,"state":"Running","size":1,"controlnodes":1,%s}`, id, rest)
}

func listing(count int, clusters ...string) answer {
	return result(listClusters, fmt.Sprintf(`{"count":%d,"kubernetescluster":[%s]}`, count, strings.Join(clusters, ",")))
}

var (
	found    = listing(1, clusterJSON(clusterID, oneVM))
	nothing  = result(listClusters, `{}`)
	accepted = result(scaleCluster, `{"jobid":"`+jobID+`"}`)
)

func growth() ScaleRequest {
	return ScaleRequest{ClusterID: clusterID, JobID: jobID, Size: 3, Expires: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}
}

// script gives its answers in order, the last one for ever, and keeps the calls.
type script struct {
	answers []answer
	calls   []call
}

type call struct {
	body string
	form url.Values
	at   time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, err
	}
	a := s.answers[min(len(s.calls), len(s.answers)-1)]
	s.calls = append(s.calls, call{string(body), form, time.Now()})
	if a.hang {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	if a.err != nil {
		return nil, a.err
	}
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(strings.NewReader(a.body))}, nil
}

// sent returns one parameter of every call.
func (s *script) sent(parameter string) []string {
	var values []string
	for _, c := range s.calls {
		values = append(values, c.form.Get(parameter))
	}
	return values
}

func scripted(t testing.TB, answers ...answer) (*Client, *script) {
	t.Helper()
	s := &script{answers: answers}
	return mustNew(t, testSettings, Options{Transport: s}), s
}

func mustNew(t testing.TB, settings Settings, options Options) *Client {
	t.Helper()
	c, err := New(settings, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantKind(t testing.TB, err error, kind Kind) Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Kind != kind {
		t.Fatalf("got %v (%v), want kind %v", err, KindOf(err), kind)
	}
	return *e
}
