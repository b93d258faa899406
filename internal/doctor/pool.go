package doctor

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// pool keeps one copy of each value that pods have in common. Doctor may share
// the provider's container and its memory limit, and the replicas of a workload
// differ in little but their names.
type pool struct {
	texts          map[string]string
	pairs          map[label]*label
	workloads      map[workload]workload
	waits          map[wait]*wait
	amountLists    map[digest]amounts
	containerLists map[digest][]container
	placements     map[digest]*placement
}

// digest stands for a value that is too large to be kept again as a key.
type digest [sha256.Size]byte

func digestOf(value any) digest { return sha256.Sum256(fmt.Appendf(nil, "%#v", value)) }

func newPool() *pool {
	return &pool{
		texts: map[string]string{}, pairs: map[label]*label{}, workloads: map[workload]workload{}, waits: map[wait]*wait{},
		amountLists: map[digest]amounts{}, containerLists: map[digest][]container{}, placements: map[digest]*placement{},
	}
}

func cached[K comparable, V any](seen map[K]V, key K, build func() V) V {
	value, found := seen[key]
	if !found {
		value = build()
		seen[key] = value
	}
	return value
}

func (p *pool) text(s string) string {
	return cached(p.texts, s, func() string { return s })
}

func (p *pool) workload(w workload) workload {
	return cached(p.workloads, w, func() workload { return w })
}

func (p *pool) wait(w wait) *wait {
	return cached(p.waits, w, func() *wait { return new(w) })
}

func (p *pool) amounts(a amounts) amounts {
	return cached(p.amountLists, digestOf(a), func() amounts { return a })
}

func (p *pool) containers(c []container) []container {
	return cached(p.containerLists, digestOf(c), func() []container { return slices.Clone(c) })
}

func (p *pool) placement(of *corev1.Pod) *placement {
	rules := placementRules(of)
	// Marshal sorts the keys of maps, and fails for no value of this type.
	encoded, _ := rules.Marshal()
	return cached(p.placements, sha256.Sum256(encoded), func() *placement { return newPlacement(rules) })
}

// labels shares pairs, since a StatefulSet's or a Job's pods each have a set of their own.
func (p *pool) labels(set map[string]string) podLabels {
	list := make(podLabels, 0, len(set))
	for key, value := range set {
		pair := label{p.text(key), value}
		list = append(list, cached(p.pairs, pair, func() *label { return new(pair) }))
	}
	return list
}

type label struct{ key, value string }

// podLabels is a labels.Labels, for selectors to match.
type podLabels []*label

func (l *podLabels) Lookup(key string) (value string, exists bool) {
	for _, pair := range *l {
		if pair.key == key {
			return pair.value, true
		}
	}
	return "", false
}

func (l *podLabels) Has(key string) bool {
	_, exists := l.Lookup(key)
	return exists
}

func (l *podLabels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}
