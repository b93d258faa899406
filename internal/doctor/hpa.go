package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cks-autoscaler/cks-autoscaler/internal/phrase"
)

type hpa struct {
	*autoscalingv2.HorizontalPodAutoscaler
}

func (h hpa) String() string { return "HPA " + h.Namespace + "/" + h.Name }

// complaint is the controller's own account of why it does not scale.
func (h hpa) complaint() string {
	for _, c := range h.Status.Conditions {
		// ScalingDisabled means that someone set the target to zero replicas.
		if c.Status == corev1.ConditionFalse && c.Type != autoscalingv2.ScalingLimited && c.Reason != "ScalingDisabled" {
			return c.Reason + ": " + strings.TrimPrefix(c.Message, "the HPA controller was unable to get the target's current scale: ")
		}
	}
	return ""
}

// evidence quotes the complaint if it is about this fault.
func (h hpa) evidence(fault string) string {
	if complaint := h.complaint(); strings.Contains(complaint, fault) {
		return " Its controller says " + complaint
	}
	return ""
}

func checkHPATargets(f *facts) ([]finding, error) {
	k, err := f.kube()
	if err != nil {
		return nil, err
	}
	list, err := k.HorizontalPodAutoscalers("").List(f.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, reading("list horizontalpodautoscalers", err)
	}
	if len(list.Items) == 0 {
		return []finding{okf("There is no HorizontalPodAutoscaler.")}, nil
	}
	kinds, err := scalableKinds(f.ctx, k)
	if err != nil {
		return nil, err
	}
	findings, err := collect(list.Items, func(item autoscalingv2.HorizontalPodAutoscaler) ([]finding, error) {
		h := hpa{&item}
		target, findings := resolveTarget(h, kinds)
		if target == nil {
			return findings, nil
		}
		more, err := examineTarget(f, k, h, *target)
		if findings = append(findings, more...); len(findings) == 0 && err == nil {
			findings = hpaConditions(h)
		}
		return findings, err
	})
	if err != nil {
		return findings, err
	}
	return orOK(findings, "%s with a sound target.", phrase.Count(len(list.Items), "HorizontalPodAutoscaler")), nil
}

// resolveTarget returns the resource that the HPA means, even if it names it
// wrongly, or nil.
func resolveTarget(h hpa, kinds []scalable) (*schema.GroupVersionResource, []finding) {
	ref := h.Spec.ScaleTargetRef
	named, _ := schema.ParseGroupVersion(ref.APIVersion)
	candidates := slices.DeleteFunc(slices.Clone(kinds), func(s scalable) bool { return !strings.EqualFold(s.kind, ref.Kind) })
	if len(candidates) == 0 {
		return nil, []finding{failf("%s targets kind %q, and this cluster serves no such kind that can scale.%s", h, ref.Kind, h.evidence("no matches for")).
			fix("Correct scaleTargetRef, or install the kind's CRD:", kubectl(h.Namespace, "edit", "hpa", h.Name))}
	}
	if i := slices.IndexFunc(candidates, func(s scalable) bool { return s.kind == ref.Kind && s.resource.GroupVersion() == named }); i >= 0 {
		return &candidates[i].resource, nil
	}
	// The controller goes by group and kind, and ignores the version.
	works := slices.IndexFunc(candidates, func(s scalable) bool { return s.kind == ref.Kind && s.resource.Group == named.Group })
	right := candidates[max(works, 0)]
	apiVersion := right.resource.GroupVersion().String()
	found := failf("%s cannot find %s %s: its scaleTargetRef has apiVersion %q, and %s is served in %s.%s",
		h, ref.Kind, ref.Name, ref.APIVersion, right.kind, apiVersion, h.evidence("no matches for"))
	if works >= 0 {
		found = warnf("%s has apiVersion %q in its scaleTargetRef, which is not served. It works only because the controller ignores the version.", h, ref.APIVersion)
	}
	change := fmt.Sprintf(`"apiVersion":%q`, apiVersion)
	if right.kind != ref.Kind {
		change += fmt.Sprintf(`,"kind":%q`, right.kind)
	}
	return &right.resource, []finding{found.fix("Correct it, in its manifest too:",
		kubectl(h.Namespace, "patch", "hpa", h.Name, "-p", `{"spec":{"scaleTargetRef":{`+change+`}}}`))}
}

func examineTarget(f *facts, k kube, h hpa, target schema.GroupVersionResource) ([]finding, error) {
	ref, root := h.Spec.ScaleTargetRef, "/apis"
	if target.Group == "" {
		root = "/api"
	}
	var scale autoscalingv1.Scale
	err := k.getJSON(f.ctx, &scale, root, target.GroupVersion().String(), "namespaces", h.Namespace, target.Resource, ref.Name, "scale")
	if apierrors.IsNotFound(err) {
		return []finding{failf("%s targets %s %s, which does not exist.%s", h, ref.Kind, ref.Name, h.evidence("not found")).
			fix("Create it, or name one of these in scaleTargetRef:", kubectl(h.Namespace, "get", target.Resource))}, nil
	}
	if err != nil {
		return nil, reading("get "+target.Resource+"/scale", err)
	}
	pods, err := f.pods()
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(scale.Status.Selector)
	if err != nil || selector.Empty() {
		selector = labels.Nothing()
	}
	var findings []finding
	for _, metric := range h.Spec.Metrics {
		resource, only := utilisationGoal(metric)
		if resource == "" {
			continue
		}
		bare := map[string]bool{}
		for _, p := range pods {
			if _, shared := p.sharedRequests[resource]; p.namespace != h.Namespace || !selector.Matches(labels.Set(p.labels)) || shared && only == "" {
				continue
			}
			for _, c := range p.containers {
				if _, set := c.requests[resource]; !set && (only == "" || only == c.name) {
					bare[c.name] = true
				}
			}
		}
		if len(bare) > 0 {
			findings = append(findings, missingRequests(h, target, resource, slices.Sorted(maps.Keys(bare))))
		}
	}
	return findings, nil
}

// utilisationGoal returns the resource whose request the metric divides by, and
// the one container it concerns, if so.
func utilisationGoal(m autoscalingv2.MetricSpec) (resource corev1.ResourceName, container string) {
	switch {
	case m.Resource != nil && m.Resource.Target.AverageUtilization != nil:
		return m.Resource.Name, ""
	case m.ContainerResource != nil && m.ContainerResource.Target.AverageUtilization != nil:
		return m.ContainerResource.Name, m.ContainerResource.Container
	}
	return "", ""
}

func missingRequests(h hpa, target schema.GroupVersionResource, resource corev1.ResourceName, containers []string) finding {
	request := "--requests=" + string(resource) + "=128Mi"
	if resource == corev1.ResourceCPU {
		request = "--requests=cpu=100m"
	}
	var commands []command
	for _, name := range containers {
		commands = append(commands, kubectl(h.Namespace, "set", "resources", target.Resource+"/"+h.Spec.ScaleTargetRef.Name, "-c", name, request))
	}
	return failf("%s has a %s utilisation goal, but its pods request no %s for container %s.%s", h, resource, resource, some(containers), h.evidence("missing request")).
		fix("Set a request that suits the workload, for example:", commands...)
}

// hpaConditions passes on what only the controller knows.
func hpaConditions(h hpa) []finding {
	if complaint := h.complaint(); complaint != "" {
		return []finding{warnf("%s has a sound target but does not scale. %s", h, complaint).
			fix("See the metrics checks below, and:", kubectl(h.Namespace, "describe", "hpa", h.Name))}
	}
	for _, c := range h.Status.Conditions {
		if c.Type == autoscalingv2.ScalingLimited && c.Status == corev1.ConditionTrue && c.Reason == "TooManyReplicas" {
			return []finding{warnf("%s wants more than its maximum of %s.", h, phrase.Count(int(h.Spec.MaxReplicas), "replica")).
				fix("Raise maxReplicas:", kubectl(h.Namespace, "edit", "hpa", h.Name))}
		}
	}
	return nil
}
