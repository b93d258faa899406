package nodes_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
	"github.com/cks-autoscaler/cks-autoscaler/test/internal/wait"
)

func nodeExists(t *testing.T, name string) bool {
	t.Helper()
	return kubectl(t, "get", "node", name, "--ignore-not-found") != ""
}

func TestAStandInCountsAsReadyTakesNoPodAndIsDeleted(t *testing.T) {
	client := connect(t)
	check(t, client.MakeStandIn(t.Context(), "stand-in", true))
	live := must(plane.Client.CoreV1().Nodes().Get(t.Context(), "stand-in", metav1.GetOptions{}))(t)
	node := liveNode(t, "stand-in")
	if !node.Ready || !inventory.IsStandIn(node) || !inventory.Closed(&node) || live.Spec.Unschedulable || live.Labels[corev1.LabelNodeExcludeBalancers] == "" ||
		len(live.Status.Addresses)+len(live.Status.Allocatable) > 0 {
		t.Errorf("it is %+v", live)
	}
	if check(t, client.DeleteStandIn(t.Context(), node)); nodeExists(t, "stand-in") {
		t.Error("it is still there")
	}
}

func TestNoRealNodeIsTakenForAStandIn(t *testing.T) {
	client := connect(t)
	other := addNode(t, "never-a-stand-in", corev1.NodeSpec{})
	check(t, client.MakeStandIn(t.Context(), other.Name, true))
	check(t, client.MakeStandIn(t.Context(), "taken-over", false))
	asLastSeen := liveNode(t, "taken-over")
	kubectl(t, "patch", "node", "taken-over", "--subresource=status", `--patch={"status":{"nodeInfo":{"kubeletVersion":"v1.34.3"}}}`)

	check(t, client.DeleteStandIn(t.Context(), other))
	check(t, client.DeleteStandIn(t.Context(), asLastSeen))
	if !nodeExists(t, other.Name) || !nodeExists(t, "taken-over") {
		t.Fatal("a real Node was deleted")
	}
	check(t, client.SetClosed(t.Context(), asLastSeen, false))
	if node := kubectl(t, "get", "node", "taken-over", "-o", "jsonpath={.metadata.labels}{.spec.taints}"); strings.Contains(node, "cks-autoscaler") {
		t.Errorf("our marks are left: %s", node)
	}
}

func TestALaterNodeOfTheSameNameIsNotDeleted(t *testing.T) {
	client := connect(t)
	first := addNode(t, "late", corev1.NodeSpec{})
	check(t, client.DeleteNode(t.Context(), first))
	addNode(t, "late", corev1.NodeSpec{})
	if check(t, client.DeleteNode(t.Context(), first)); !nodeExists(t, "late") {
		t.Error("it was deleted")
	}
}

func TestAVolumeIsPinnedOnlyIfNoOtherNodeCanUseIt(t *testing.T) {
	client := connect(t)
	for name, zone := range map[string]string{"alone": "a", "paired": "b", "its-pair": "b"} {
		addNode(t, name, corev1.NodeSpec{})
		kubectl(t, "label", "node", name, "zone="+zone)
	}
	for _, zone := range []string{"a", "b"} {
		must(plane.Client.CoreV1().PersistentVolumes().Create(t.Context(), &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "in-" + zone},
			Spec: corev1.PersistentVolumeSpec{
				Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
				NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
				}}}},
			},
		}, metav1.CreateOptions{}))(t)
	}
	for node, want := range map[string]string{"alone": "in-a", "paired": ""} {
		wait.For(t, "the verdict on "+node, func() error {
			if got, err := client.PinnedVolume(t.Context(), liveNode(t, node)); got != want || err != nil {
				return fmt.Errorf("%q (error: %w)", got, err)
			}
			return nil
		})
	}
}
