package nodes

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

// PinnedVolume names a PersistentVolume that this Node can use and no other, or "".
// One that names the Node outright counts even if it names others too.
func (c *Client) PinnedVolume(ctx context.Context, node provider.Node) (string, error) {
	all, err := c.Nodes()
	if err != nil {
		return "", err
	}
	for options := (metav1.ListOptions{Limit: listPage}); ; {
		page, err := c.api.PersistentVolumes().List(ctx, options)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			pv := &page.Items[i]
			if pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
				continue
			}
			usable := func(n provider.Node) bool {
				// Terms that cannot be read match no Node, for the scheduler too.
				matches, _ := helpers.MatchNodeSelectorTerms(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}}, pv.Spec.NodeAffinity.Required)
				return matches
			}
			elsewhere := func(n provider.Node) bool { return n.Name != node.Name && usable(n) }
			if namesNode(pv, node.Name) || usable(node) && !slices.ContainsFunc(all, elsewhere) {
				return pv.Name, nil
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return "", nil
		}
	}
}

func namesNode(pv *corev1.PersistentVolume, node string) bool {
	return slices.ContainsFunc(pv.Spec.NodeAffinity.Required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && slices.Contains(r.Values, node)
		})
	})
}
