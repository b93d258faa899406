package nodes

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

func (c *Client) Inspect(ctx context.Context, name string) (provider.Inspection, error) {
	pods, err := c.api.Pods("").List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", name).String()})
	if err != nil {
		return provider.Inspection{}, err
	}
	var in provider.Inspection
	d := drain{Client: c, daemonSets: map[string][]appsv1.DaemonSet{}, budgets: map[string][]policyv1.PodDisruptionBudget{}}
	for i := range pods.Items {
		pod, acted, err := d.foresee(ctx, &pods.Items[i])
		if err != nil {
			return provider.Inspection{}, err
		}
		if acted {
			in.Pods = append(in.Pods, pod)
		}
	}
	// The Node is read last, since its taint is what allows the removal.
	node, err := c.api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return in, nil
	}
	if err != nil {
		return provider.Inspection{}, err
	}
	in.Node = new(FromAPI(node))
	return in, nil
}

// drain foresees CKS's `kubectl drain`. It reads each namespace's DaemonSets and
// budgets once, and only if a pod needs them.
type drain struct {
	*Client
	daemonSets map[string][]appsv1.DaemonSet
	budgets    map[string][]policyv1.PodDisruptionBudget
}

// foresee says whether the drain would act on a pod, and what it would meet.
func (d drain) foresee(ctx context.Context, p *corev1.Pod) (pod provider.Pod, acted bool, err error) {
	if _, mirror := p.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return pod, false, nil
	}
	pod = provider.Pod{
		Namespace: p.Namespace, Name: p.Name, UID: string(p.UID),
		Terminating: p.DeletionTimestamp != nil, HasFinalizers: len(p.Finalizers) > 0,
		Finished: p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed,
	}
	switch owner := metav1.GetControllerOf(p); {
	case pod.Finished:
	case owner == nil:
		pod.Unmanaged = true
	case owner.Kind == "DaemonSet":
		exists, err := d.daemonSetExists(ctx, p.Namespace, owner.Name)
		pod.Unmanaged = true
		return pod, !exists, err
	case !pod.Terminating && p.Status.Phase != corev1.PodPending:
		pod.Guarded, err = d.guarded(ctx, p)
	}
	return pod, true, err
}

func (d drain) daemonSetExists(ctx context.Context, namespace, name string) (bool, error) {
	sets, known := d.daemonSets[namespace]
	if !known {
		list, err := d.api.DaemonSets(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		sets, d.daemonSets[namespace] = list.Items, list.Items
	}
	return slices.ContainsFunc(sets, func(s appsv1.DaemonSet) bool { return s.Name == name }), nil
}

// guarded follows the eviction API, which also refuses a pod that has two budgets.
func (d drain) guarded(ctx context.Context, p *corev1.Pod) (bool, error) {
	budgets, known := d.budgets[p.Namespace]
	if !known {
		list, err := d.api.PodDisruptionBudgets(p.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		budgets, d.budgets[p.Namespace] = list.Items, list.Items
	}
	matches, allowed := 0, true
	for _, budget := range budgets {
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(p.Labels)) {
			matches, allowed = matches+1, allows(budget, p)
		}
	}
	return matches > 1 || !allowed, nil
}

func allows(budget policyv1.PodDisruptionBudget, p *corev1.Pod) bool {
	ready := slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	policy, status := budget.Spec.UnhealthyPodEvictionPolicy, budget.Status
	if !ready && (policy != nil && *policy == policyv1.AlwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy) {
		return true
	}
	return status.DisruptionsAllowed > 0
}

// ForceDelete names the pod's uid, since a StatefulSet's next pod has the same name.
func (c *Client) ForceDelete(ctx context.Context, pod provider.Pod) error {
	err := c.api.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(pod.UID),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
