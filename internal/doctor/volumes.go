package doctor

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// pinnedVolumes holds, by claim, the Nodes that a volume is confined to.
type pinnedVolumes map[types.NamespacedName]*nodeaffinity.LazyErrorNodeSelector

func (v pinnedVolumes) reach(namespace, claim string, n *corev1.Node) bool {
	nodes := v[types.NamespacedName{Namespace: namespace, Name: claim}]
	if nodes == nil {
		return true
	}
	matches, _ := nodes.Match(n)
	return matches
}

func listVolumes(ctx context.Context, k kube) (pinnedVolumes, error) {
	pinned, shared := pinnedVolumes{}, map[string]*nodeaffinity.LazyErrorNodeSelector{}
	err := inPages(func(opts metav1.ListOptions) (string, error) {
		page, err := k.PersistentVolumes().List(ctx, opts)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			// A released volume still names a claim, whose name may be in use again.
			v := &page.Items[i]
			if claim, a := v.Spec.ClaimRef, v.Spec.NodeAffinity; claim != nil && a != nil && a.Required != nil && v.Status.Phase == corev1.VolumeBound {
				pinned[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = cached(shared, a.Required.String(),
					func() *nodeaffinity.LazyErrorNodeSelector { return nodeaffinity.NewLazyErrorNodeSelector(a.Required) })
			}
		}
		return page.Continue, nil
	})
	return pinned, reading("list persistentvolumes", err)
}

// volumesOf reads the volumes only if a pod has one. If they cannot be read the
// check goes on without them, and says so.
func (f *facts) volumesOf(pods []*pod) (_ pinnedVolumes, caveat []finding) {
	if !slices.ContainsFunc(pods, func(p *pod) bool { return len(p.claims) > 0 }) {
		return nil, nil
	}
	volumes, err := f.volumes()
	if err != nil {
		return nil, []finding{skipf("Volumes were not judged: %v.", err)}
	}
	return volumes, nil
}
