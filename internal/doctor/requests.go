package doctor

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// missingRequests finds the pods that keep an HPA from working out a utilisation.
// Its controller takes every pod that the target's selector matches, whoever owns it.
func missingRequests(f *facts, k kube, t target, selector labels.Selector) ([]finding, error) {
	all, err := f.pods()
	if err != nil {
		return nil, err
	}
	var pods []*pod
	for _, p := range all {
		if p.namespace == t.hpa.Namespace && selector.Matches(&p.labels) {
			pods = append(pods, p)
		}
	}
	findings := t.judgeRequests(f, k, pods)
	if len(findings) > 0 || t.hpa.evidence("missing request") == "" {
		return findings, nil
	}
	// It takes those that have ended too.
	pods, err = readPods(f.ctx, k, t.hpa.Namespace, metav1.ListOptions{LabelSelector: selector.String()})
	return t.judgeRequests(f, k, pods), err
}

func (t target) judgeRequests(f *facts, k kube, pods []*pod) []finding {
	var findings []finding
	for _, metric := range t.hpa.Spec.Metrics {
		resource, only := utilisationGoal(metric)
		if resource == "" {
			continue
		}
		var containers, strangers []string
		for _, p := range pods {
			if bare := withoutRequest(p, resource, only); t.owns(p) {
				containers = appendNew(containers, bare...)
			} else if len(bare) > 0 {
				strangers = appendNew(strangers, p.subject())
			}
		}
		if len(strangers) > 0 {
			findings = append(findings, failf("%s has a %s utilisation goal, and the selector of %s also matches %s, which requests no %s.%s",
				t.hpa, resource, t, some(strangers), resource, t.hpa.evidence("missing request")).
				fix("Give those pods labels that the selector does not match, and delete any that have ended."))
		}
		if len(containers) > 0 {
			findings = append(findings, t.bareContainers(t.template(f, k), resource, containers)...)
		}
	}
	return findings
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

func withoutRequest(p *pod, resource corev1.ResourceName, only string) (containers []string) {
	if only == "" && slices.Contains(p.sharedRequests, resource) {
		return nil
	}
	for _, c := range p.containers {
		if !slices.Contains(c.requested, resource) && (only == "" || only == c.name) {
			containers = append(containers, c.name)
		}
	}
	return containers
}

// builtIn says that kubectl knows the kind, and doctor how it owns its pods.
func (t target) builtIn() bool { return t.resource.Group == "apps" || t.resource.Group == "" }

func (t target) owns(p *pod) bool {
	name := t.hpa.Spec.ScaleTargetRef.Name
	switch {
	case !t.builtIn():
		// A custom kind may own its pods through any other.
		return p.owner.kind != "" && p.owner.kind != "Job"
	case t.kind == "ReplicaSet" && p.owner.hash != "":
		return p.owner.name+"-"+p.owner.hash == name
	}
	return p.owner.kind == t.kind && p.owner.name == name
}

// template returns the containers that the target asks for. It is empty if the
// target cannot be read or keeps its template elsewhere.
func (t target) template(f *facts, k kube) []corev1.Container {
	var object struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	if k.getJSON(f.ctx, &object, t.path()...) != nil {
		return nil
	}
	return lasting(&object.Spec.Template.Spec)
}

// bareContainers gives each container the fix that suits where it comes from.
func (t target) bareContainers(template []corev1.Container, resource corev1.ResourceName, containers []string) []finding {
	var unset, injected, outdated []string
	for _, name := range containers {
		switch i := slices.IndexFunc(template, func(c corev1.Container) bool { return c.Name == name }); {
		case i >= 0 && asks(template[i], resource):
			outdated = append(outdated, name)
		case i < 0 && len(template) > 0:
			injected = append(injected, name)
		default:
			unset = append(unset, name)
		}
	}
	bare := func(names []string, remark string) finding {
		return failf("%s has a %s utilisation goal, but its pods request no %s for container %s%s.%s", t.hpa, resource, resource, some(names), remark, t.hpa.evidence("missing request"))
	}
	object := t.resource.Resource + "/" + t.hpa.Spec.ScaleTargetRef.Name
	var findings []finding
	switch {
	case len(unset) == 0:
	case len(template) == 0 || !t.builtIn():
		findings = append(findings, bare(unset, "").fix("Set a request wherever the container is defined: in "+t.String()+", or in what injects it."))
	default:
		request := "--requests=" + string(resource) + "=128Mi"
		if resource == corev1.ResourceCPU {
			request = "--requests=cpu=100m"
		}
		var commands []command
		for _, name := range unset {
			commands = append(commands, kubectl(t.hpa.Namespace, "set", "resources", object, "-c", name, request))
		}
		findings = append(findings, bare(unset, "").fix("Set a request that suits the workload, for example:", commands...))
	}
	if len(injected) > 0 {
		findings = append(findings, bare(injected, ", which is not in the template of "+t.String()).
			fix("Have the webhook that injects it set a request. Or make the HPA's metric a ContainerResource that names container "+template[0].Name+":",
				kubectl(t.hpa.Namespace, "edit", "hpa", t.hpa.Name)))
	}
	if len(outdated) > 0 {
		findings = append(findings, bare(outdated, ", though the template of "+t.String()+" now does").
			fix("Let the "+strings.ToLower(t.kind)+" replace its older pods, or delete them."))
	}
	return findings
}

// asks counts a limit too, since a pod's request defaults to it.
func asks(c corev1.Container, resource corev1.ResourceName) bool {
	_, requested := c.Resources.Requests[resource]
	_, limited := c.Resources.Limits[resource]
	return requested || limited
}
