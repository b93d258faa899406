package cloudstack

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
)

func TestAnOversizedValueIsRefusedWithoutARetry(t *testing.T) {
	c, s := scripted(t, result(listClusters, `{"x":"`+strings.Repeat("x", 3*maxValue)+`"}`))
	_, err := c.Clusters(t.Context())
	if e := wantKind(t, err, Unreachable); !strings.Contains(e.Text, "8 MiB") || len(s.calls) != 1 {
		t.Errorf("got %v after %d calls, want the limit named after 1", err, len(s.calls))
	}
}

func TestAnOversizedReplyIsRefused(t *testing.T) {
	if testing.Short() {
		t.SkipNow()
	}
	value := `"x":"` + strings.Repeat("x", 4<<20) + `",`
	parts := []io.Reader{strings.NewReader(`{"listkubernetesclustersresponse":{`)}
	for range maxReply/len(value) + 2 {
		parts = append(parts, strings.NewReader(value))
	}
	parts = append(parts, strings.NewReader(`"count":0}}`))
	if _, err := decodeReply(io.MultiReader(parts...), listClusters, &page[Cluster]{}); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v, want %v", err, errTooLarge)
	}
}

func TestAReplyOfTooManyItemsIsRefused(t *testing.T) {
	c, _ := scripted(t, listing(1, clusterJSON(clusterID, `"virtualmachines":[`+strings.Repeat(`{"id":"v"},`, maxItems)+`{"id":"v"}]`)))
	if _, err := c.Cluster(t.Context(), clusterID); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v, want %v", err, errTooLarge)
	}
}

// CloudStack's web server compresses its replies.
func TestACompressedReplyIsReadAndLimitedByItsFullSize(t *testing.T) {
	for body, want := range map[string]error{
		found.body: nil,
		result(listClusters, `{"x":"`+strings.Repeat("x", 3*maxValue)+`"}`).body: errTooLarge,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = io.WriteString(zipped, body)
			_ = zipped.Close()
		}))
		t.Cleanup(server.Close)
		if _, err := mustNew(t, at(server), Options{}).Cluster(t.Context(), clusterID); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// largeListing has VMs of about 3 kB, most of it fields that are not used.
func largeListing(n int) answer {
	var unused strings.Builder
	for i := range 60 {
		fmt.Fprintf(&unused, `"unused%d":%q,`, i, clusterID)
	}
	vms := make([]string, n)
	for i := range vms {
		vms[i] = fmt.Sprintf(`{%s"id":"%036d","name":"web-node-%x","state":"Running","nic":[{"id":"n"}],"details":{"rootdisksize":"8"}}`, &unused, i, i)
	}
	return listing(1, clusterJSON(clusterID, `"virtualmachines":[`+strings.Join(vms, ",")+`]`))
}

func TestAClusterOfTenThousandVMsFits(t *testing.T) {
	if testing.Short() {
		t.SkipNow()
	}
	large := largeListing(10000)
	cluster := strings.TrimSuffix(large.body[strings.Index(large.body, "[")+1:], "]}}")
	c, _ := scripted(t, large, result(queryJob, `{"jobstatus":1,"jobresult":{"kubernetescluster":`+cluster+`}}`))
	if got, err := c.Cluster(t.Context(), clusterID); err != nil || len(got.VMs) != 10000 {
		t.Errorf("got %d VMs, %v", len(got.VMs), err)
	}
	if job, err := c.Job(t.Context(), jobID); err != nil || job.State != JobSucceeded {
		t.Errorf("a job with that cluster as its result gave %v, %v", job, err)
	}
}

// heapGauge is a body that notes the most memory in use while it is read.
type heapGauge struct {
	body *strings.Reader
	// sampledAt is how much was left to read at the last sample.
	sampledAt int
	peak      int64
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func (g *heapGauge) Read(p []byte) (int, error) {
	n, err := g.body.Read(p)
	if left := g.body.Len(); left == 0 || g.sampledAt-left > 256<<10 {
		g.sampledAt, g.peak = left, max(g.peak, liveHeap())
	}
	return n, err
}

func TestAListingIsNeverHeldInMemoryWhole(t *testing.T) {
	body := largeListing(1000).body
	gauge := &heapGauge{body: strings.NewReader(body), sampledAt: len(body)}
	into := &page[Cluster]{key: "kubernetescluster", element: decodeCluster}
	// The first collection only moves pooled buffers aside.
	runtime.GC()
	before := liveHeap()
	if _, err := decodeReply(gauge, listClusters, into); err != nil || len(into.items[0].VMs) != 1000 {
		t.Fatalf("got %v, want 1,000 VMs", err)
	}
	held := gauge.peak - before
	t.Logf("%d KiB held for a reply of %d KiB", held>>10, len(body)>>10)
	if held > int64(len(body))/4 {
		t.Error("want less than a quarter of the reply held")
	}
}

func BenchmarkCluster(b *testing.B) {
	for _, n := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			large := largeListing(n)
			c, s := scripted(b, large)
			b.SetBytes(int64(len(large.body)))
			b.ReportAllocs()
			for b.Loop() {
				s.calls = s.calls[:0]
				if _, err := c.Cluster(b.Context(), clusterID); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
