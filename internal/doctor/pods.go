package doctor

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// pod is what the checks need of a pod that has not ended.
type pod struct {
	namespace, name string
	labels          map[string]string
	node            string
	serviceAccount  string
	daemon          bool
	running         bool
	// started is when its newest container started.
	started time.Time
	// requests is what the scheduler reserves for it.
	requests corev1.ResourceList
	// sharedRequests are those set on the pod as a whole.
	sharedRequests corev1.ResourceList
	// containers include sidecars, and no other init container.
	containers []container
	// unplaced is set only if the scheduler found no Node for it.
	unplaced *corev1.PodSpec
}

func (p pod) String() string { return p.namespace + "/" + p.name }

// healthy says that it and all its containers run.
func (p pod) healthy() bool {
	return p.running && !slices.ContainsFunc(p.containers, func(c container) bool { return c.trouble != "" })
}

type container struct {
	name, image string
	argv        []string
	requests    corev1.ResourceList
	// trouble is why it does not run, or empty.
	trouble string
}

func listPods(ctx context.Context, k kube) ([]pod, error) {
	var all []pod
	err := inPages(func(opts metav1.ListOptions) (string, error) {
		opts.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed"
		page, err := k.Pods("").List(ctx, opts)
		if err != nil {
			return "", err
		}
		for i := range page.Items {
			if p := &page.Items[i]; p.DeletionTimestamp == nil {
				all = append(all, summarise(p))
			}
		}
		return page.Continue, nil
	})
	return all, reading("list pods", err)
}

func summarise(p *corev1.Pod) pod {
	owner := metav1.GetControllerOf(p)
	s := pod{
		namespace: p.Namespace, name: p.Name, labels: p.Labels, node: p.Spec.NodeName,
		serviceAccount: p.Spec.ServiceAccountName, daemon: owner != nil && owner.Kind == "DaemonSet",
		running: p.Status.Phase == corev1.PodRunning, started: p.CreationTimestamp.Time, requests: reserved(&p.Spec),
	}
	if p.Spec.Resources != nil {
		s.sharedRequests = p.Spec.Resources.Requests
	}
	if p.Status.StartTime != nil {
		s.started = p.Status.StartTime.Time
	}
	var pending string
	if !s.running {
		pending = "Pending"
	}
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && s.node == "" {
			s.unplaced, pending = p.Spec.DeepCopy(), "Pending: "+c.Message
		}
	}
	states := map[string]corev1.ContainerState{}
	for _, status := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		states[status.Name] = status.State
	}
	for _, c := range slices.Concat(p.Spec.Containers, slices.DeleteFunc(slices.Clone(p.Spec.InitContainers), runsOnce)) {
		trouble := pending
		switch state := states[c.Name]; {
		case state.Waiting != nil:
			trouble = strings.TrimSuffix("waiting: "+state.Waiting.Reason, ": ")
		case state.Terminated != nil:
			trouble = strings.TrimSuffix("terminated: "+state.Terminated.Reason, ": ")
		case state.Running != nil && state.Running.StartedAt.After(s.started):
			s.started = state.Running.StartedAt.Time
		}
		s.containers = append(s.containers, container{
			name: c.Name, image: c.Image, argv: slices.Concat(c.Command, c.Args), requests: c.Resources.Requests, trouble: trouble,
		})
	}
	return s
}

func runsOnce(init corev1.Container) bool {
	return init.RestartPolicy == nil || *init.RestartPolicy != corev1.ContainerRestartPolicyAlways
}

// reserved adds up requests as the scheduler does: an init container runs alone
// but for the sidecars started before it, and pod-level requests win.
func reserved(spec *corev1.PodSpec) corev1.ResourceList {
	return resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
}

func sum(lists ...corev1.ResourceList) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, list := range lists {
		for name, amount := range list {
			added := total[name]
			added.Add(amount)
			total[name] = added
		}
	}
	return total
}

// program is a container with its pod.
type program struct {
	container

	pod pod
}

func programs(pods []pod, match func(program) bool) []program {
	var found []program
	for _, p := range pods {
		for _, c := range p.containers {
			if candidate := (program{c, p}); match(candidate) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

// is tells a program by its executable or its image.
func (p program) is(name string) bool {
	image, _ := splitImage(p.image)
	return image == name || len(p.argv) > 0 && path.Base(p.argv[0]) == name
}

// flag returns the last value given to a flag; "true" if it stands alone.
func (p program) flag(name string) (value string) {
	for i, arg := range p.argv {
		key, inline, hasValue := strings.Cut(arg, "=")
		switch {
		case key != "--"+name:
		case hasValue:
			value = inline
		case i+1 < len(p.argv) && !strings.HasPrefix(p.argv[i+1], "-"):
			value = p.argv[i+1]
		default:
			value = "true"
		}
	}
	return value
}

func (p program) enabled(flag string, byDefault bool) bool {
	if value, err := strconv.ParseBool(p.flag(flag)); err == nil {
		return value
	}
	return byDefault
}

func (p program) logs() command { return kubectl(p.pod.namespace, "logs", p.pod.name, "-c", p.name) }

// notRunning reports a program in trouble.
func (p program) notRunning(what string) finding {
	look := []command{kubectl(p.pod.namespace, "describe", "pod", p.pod.name)}
	if p.pod.running {
		look = append(look, append(p.logs(), "--previous"))
	}
	return failf("%s in pod %s does not run (%s).", what, p.pod, p.trouble).fix("Find out why:", look...)
}
