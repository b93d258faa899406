package doctor

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const nameLabel = "app.kubernetes.io/name"

func isAutoscaler(p program) bool { return p.is("cluster-autoscaler") || p.is(oldImage) }

// isProvider goes by the chart's label too, since users name their own image.
func isProvider(p program) bool {
	return slices.Contains(p.argv, "serve") && (p.is(ourName) || p.pod.labels.Get(nameLabel) == ourName)
}

func findProviders(pods []*pod, namespace string) []program {
	return programs(pods, func(p program) bool { return p.pod.namespace == namespace && isProvider(p) })
}

// trusted says that only the cluster's admins could have made the pod. Anywhere
// else a tenant can give a pod any name, label and flag, so such a pod is neither
// offered rights nor asked which cluster this is.
func (p *pod) trusted(namespace string) bool {
	return p.namespace == namespace || p.namespace == metav1.NamespaceSystem
}

// findAutoscalers tells those that are meant to scale this CKS cluster from the
// others, such as Cluster API's, which scale something else.
func findAutoscalers(pods []*pod, namespace string) (ours, others []autoscaler) {
	all := programs(pods, isAutoscaler)
	installed := slices.ContainsFunc(all, func(p program) bool { return p.pod.namespace == namespace && p.pod.labels.Get(nameLabel) == ourName })
	for _, p := range all {
		a := autoscaler{p}
		var ourOwn bool
		switch {
		case a.pod.labels.Get(nameLabel) == ourName && a.pod.trusted(namespace):
			ourOwn = true
		case a.remote():
		case a.external():
			// Other clouds have providers of this kind too.
			ourOwn = a.pod.trusted(namespace) || !installed
		default:
			ourOwn = a.old()
		}
		if ourOwn {
			ours = append(ours, a)
		} else {
			others = append(others, a)
		}
	}
	return ours, others
}

// actingAutoscaler returns the one whose flags decide. If none runs, it has the
// flags that the chart would give.
func (f *facts) actingAutoscaler() (_ autoscaler, runs bool, _ error) {
	pods, err := f.pods()
	ours, _ := findAutoscalers(pods, f.opts.Namespace)
	if len(ours) == 0 {
		return autoscaler{program{container: container{argv: []string{"--skip-nodes-with-local-storage=false"}}}}, false, err
	}
	return ours[max(slices.IndexFunc(ours, autoscaler.external), 0)], true, nil
}
