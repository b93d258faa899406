package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/cks-autoscaler/cks-autoscaler/internal/phrase"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

func checkPendingPods(f *facts) ([]finding, error) {
	pods, err := f.pods()
	if err != nil {
		return nil, err
	}
	// A DaemonSet's pod is tied to its Node, so no new worker could help it.
	pending := slices.DeleteFunc(slices.Clone(pods), func(p pod) bool { return p.unplaced == nil || p.daemon })
	if len(pending) == 0 {
		return []finding{okf("No pod waits for a Node.")}, nil
	}
	s, err := f.survey()
	if err != nil {
		return nil, err
	}
	if s.template == nil {
		return nil, skipError("No live worker shows what a new one would offer.")
	}
	worker := newWorker(*s.template, daemonRequests(pods, s.Workers))

	misfits := map[misfit][]string{}
	var order []misfit
	var doubtful []string
	fitting := 0
	for _, p := range pending {
		if m, found := worker.misfit(p); found {
			order, misfits[m] = appendNew(order, m), append(misfits[m], p.String())
		} else if _, found := worker.asRegistered().misfit(p); found {
			doubtful = append(doubtful, p.String())
		} else {
			fitting++
		}
	}
	var findings []finding
	for _, m := range order {
		findings = append(findings, failf("No new worker would fit %s: %s.", some(misfits[m]), m.reason).fix(m.advice))
	}
	if len(doubtful) > 0 {
		findings = append(findings, warnf("A new worker fits %s only with a label that the workers have and CKS does not set.", some(doubtful)).
			fix("Unless something labels new Nodes, the workers bought for it stay empty. Label them, or change the pod."))
	}
	if fitting == 0 {
		return findings, nil
	}
	waiting := phrase.Count(fitting, "pending pod")
	own, live := f.liveStatus()
	if i := slices.IndexFunc(own.Gates, func(g provider.Gate) bool { return g.Growth }); i >= 0 {
		return append(findings, warnf("%s would fit a new worker, but gate %s holds growth.", waiting, own.Gates[i].Name).fix("See gates above.")), nil
	}
	if live && own.Group.Target >= own.Group.Max && len(own.Placeholders) == 0 {
		return append(findings, warnf("%s would fit a new worker, but the group is at its maximum of %d.", waiting, own.Group.Max).
			fix("Raise the maximum. "+see("The group is at its maximum"))), nil
	}
	return append(findings, okf("%s would fit a new worker by size, labels and taints.", waiting)), nil
}

// daemonRequests is the least that DaemonSets take of any live worker.
func daemonRequests(pods []pod, workers []provider.WorkerStatus) corev1.ResourceList {
	byNode := map[string]corev1.ResourceList{}
	for _, p := range pods {
		if p.daemon {
			byNode[p.node] = sum(byNode[p.node], p.requests)
		}
	}
	var least corev1.ResourceList
	for _, w := range workers {
		if w.State != provider.WorkerReady {
			continue
		}
		taken := byNode[w.Node]
		if least == nil {
			least = sum(taken)
		}
		for name, amount := range least {
			if amount.Cmp(taken[name]) > 0 {
				least[name] = taken[name]
			}
		}
	}
	return least
}

// emptyWorker is a new worker once its DaemonSets have started.
type emptyWorker struct {
	labels labels.Set
	taints []provider.Taint
	free   corev1.ResourceList
}

func newWorker(t provider.Template, daemons corev1.ResourceList) emptyWorker {
	w := emptyWorker{labels: labels.Merge(t.Labels, labels.Set{corev1.LabelHostname: "new-worker"}), taints: t.Taints, free: corev1.ResourceList{}}
	for _, r := range t.Resources {
		if amount, err := resource.ParseQuantity(r.Allocatable); err == nil {
			amount.Sub(daemons[corev1.ResourceName(r.Name)])
			w.free[corev1.ResourceName(r.Name)] = amount
		}
	}
	return w
}

// asRegistered keeps only the labels that a kubelet or a cloud controller sets.
func (w emptyWorker) asRegistered() emptyWorker {
	w.labels = maps.Clone(w.labels)
	maps.DeleteFunc(w.labels, func(key, _ string) bool {
		return !strings.Contains(key, "kubernetes.io/") || strings.HasPrefix(key, "node-role.")
	})
	return w
}

// misfit is why a pod cannot go on a new worker.
type misfit struct{ reason, advice string }

// misfit judges what depends on the worker alone. Volumes and rules about other
// pods are left to cluster-autoscaler's NotTriggerScaleUp Events.
func (w emptyWorker) misfit(p pod) (misfit, bool) {
	const relabel = "CKS gives a new worker no label or taint of yours. Change the pod, or make room on the Nodes it selects."
	for _, name := range slices.Sorted(maps.Keys(p.requests)) {
		if wanted, free := p.requests[name], w.free[name]; !wanted.IsZero() && wanted.Cmp(free) > 0 {
			return misfit{
				fmt.Sprintf("the request for %s is %s, and a new worker has %s free after its DaemonSets", name, &wanted, &free),
				"Lower the request, or give the cluster a larger worker offering.",
			}, true
		}
	}
	if selector := labels.SelectorFromValidatedSet(p.unplaced.NodeSelector); !selector.Matches(w.labels) {
		return misfit{"a new worker does not match the nodeSelector " + labels.FormatLabels(p.unplaced.NodeSelector), relabel}, true
	}
	if a := p.unplaced.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: w.labels[corev1.LabelHostname], Labels: w.labels}}
		// A term that does not parse matches nothing, as for the scheduler.
		if matches, _ := nodeaffinity.NewLazyErrorNodeSelector(a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution).Match(node); !matches {
			return misfit{"a new worker does not match the required node affinity", relabel}, true
		}
	}
	for _, t := range w.taints {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !scheduling.TolerationsTolerateTaint(klog.Logger{}, p.unplaced.Tolerations, &taint, true) {
			return misfit{"the workers' taint " + taint.ToString() + " is not tolerated", "Add a toleration, or take the taint off the workers."}, true
		}
	}
	return misfit{}, false
}
