package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// metrics-server's manifest scrapes every 15 s.
	secondReadingWait      = 16 * time.Second
	firstPoll, longestPoll = 125 * time.Millisecond, 2 * time.Second
)

// sample is a pod's use of CPU.
type sample struct{ unixNano, nanocores int64 }

// samples has an entry, by namespace/name, for each pod whose every container was measured.
type samples map[string]sample

type podMetrics struct {
	Metadata   struct{ Namespace, Name string }
	Timestamp  time.Time
	Containers []struct {
		Usage struct{ CPU *resource.Quantity }
	}
}

func (m podMetrics) sample() (_ sample, whole bool) {
	s := sample{unixNano: m.Timestamp.UnixNano()}
	for _, c := range m.Containers {
		if c.Usage.CPU == nil {
			return s, false
		}
		s.nanocores += c.Usage.CPU.ScaledValue(resource.Nano)
	}
	return s, len(m.Containers) > 0
}

// readSamples decodes the reply as it comes, since metrics-server gives no pages.
func readSamples(ctx context.Context, k kube) (_ samples, err error) {
	defer func() { err = reading("list pods.metrics.k8s.io", err) }()
	body, err := k.get(metricsPath, "pods").Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	all := samples{}
	return all, eachItem(json.NewDecoder(body), func(m podMetrics) {
		if s, whole := m.sample(); whole {
			all[m.Metadata.Namespace+"/"+m.Metadata.Name] = s
		}
	})
}

// eachItem visits the items of a Kubernetes list.
func eachItem[T any](d *json.Decoder, visit func(T)) error {
	if open, err := d.Token(); open != json.Delim('{') {
		return errors.Join(errors.New("the reply is not a list"), err)
	}
	for {
		key, err := d.Token()
		if err != nil || key == json.Delim('}') {
			return err
		}
		if key == "items" {
			break
		}
		if err := d.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	// An empty list may be null.
	if open, err := d.Token(); open != json.Delim('[') {
		return err
	}
	for d.More() {
		var item T
		if err := d.Decode(&item); err != nil {
			return err
		}
		visit(item)
	}
	// More is false for a reply that was cut short too.
	_, err := d.Token()
	return err
}

// nextSamples waits for the next scrape, and returns nil if none comes in time.
func nextSamples(ctx context.Context, k kube, first samples) samples {
	wait := secondReadingWait
	if deadline, set := ctx.Deadline(); set {
		wait = min(wait, time.Until(deadline)-time.Second)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for pause := firstPoll; len(first) > 0; pause = min(2*pause, longestPoll) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		next, err := readSamples(ctx, k)
		if err != nil {
			continue
		}
		for name, s := range next {
			if before, known := first[name]; known && s.unixNano > before.unixNano {
				return next
			}
		}
	}
	return nil
}
