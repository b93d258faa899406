package doctor

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cks-autoscaler/cks-autoscaler/internal/phrase"
	"github.com/cks-autoscaler/cks-autoscaler/internal/status"
	"github.com/cks-autoscaler/cks-autoscaler/internal/terminal"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

const (
	ourName = "cks-autoscaler"
	// recent is how long a failed job stays news.
	recent = 24 * time.Hour
)

// findProviders goes by the chart's label too, since users name their own image.
func findProviders(pods []pod, namespace string) []program {
	return programs(pods, func(p program) bool {
		return p.pod.namespace == namespace && slices.Contains(p.argv, "serve") && (p.is(ourName) || p.pod.labels["app.kubernetes.io/name"] == ourName)
	})
}

func (f *facts) providerProgram() (_ program, installed bool) {
	// The checks that need the pods report a failure to list them.
	pods, _ := f.pods()
	if all := findProviders(pods, f.opts.Namespace); len(all) > 0 {
		return all[0], true
	}
	return program{}, false
}

func checkProvider(f *facts) ([]finding, error) {
	pods, err := f.pods()
	if err != nil {
		return nil, err
	}
	p, installed := f.providerProgram()
	if installed && p.trouble != "" {
		return []finding{p.notRunning("The provider")}, nil
	}
	// A provider may also run outside the cluster, and then shows only in its status.
	look := kubectl(f.opts.Namespace, "get", "deployments,pods", "-l", "app.kubernetes.io/name="+ourName)
	if installed {
		look = p.logs()
	}
	down := see("The provider is down") + ", and:"
	starting := installed && time.Since(p.pod.started) < silence

	s, err := f.status()
	absent := apierrors.IsNotFound(err)
	switch {
	case err != nil && !absent:
		return nil, err
	case starting && (absent || status.Stale(s, time.Now())):
		return []finding{warnf("Pod %s has only just started, and has not reported yet.", p.pod).fix("Run doctor again in a minute, or:", look)}, nil
	case absent && installed:
		return []finding{failf("Pod %s has never written its status.", p.pod).fix(down, look)}, nil
	case absent && slices.ContainsFunc(findAutoscalers(pods), autoscaler.external):
		return []finding{failf("cluster-autoscaler has no provider to call in namespace %s.", f.opts.Namespace).fix("If it runs in another, pass --namespace. "+down, look)}, nil
	case absent:
		return []finding{skipf("It is not installed in namespace %s.", f.opts.Namespace)}, nil
	case status.Stale(s, time.Now()):
		return []finding{failf("The provider is down: it last reported %s ago.", terminal.Age(time.Since(s.UpdatedAt))).fix(down, look)}, nil
	case s.Problem != "":
		return []finding{failf("The provider cannot answer cluster-autoscaler: %s.", s.Problem).fix(down, look)}, nil
	}

	findings := append(failures(s), healingFaults(f)...)
	notCalling := "See autoscaler and rbac below. " + see("The autoscaler is not calling")
	switch quiet := s.UpdatedAt.Sub(s.AutoscalerSeenAt); {
	case s.AutoscalerSeenAt.IsZero() && installed && !starting:
		findings = append(findings, failf("cluster-autoscaler has never called the provider.").fix(notCalling))
	case !s.AutoscalerSeenAt.IsZero() && quiet > silence:
		findings = append(findings, failf("cluster-autoscaler last called the provider %s ago.", terminal.Age(time.Since(s.AutoscalerSeenAt))).fix(notCalling))
	}
	return orOK(findings, "Target %s. Limits: %s.", phrase.Count(s.Group.Target, "worker"), status.Limits(s.Limits)), nil
}

func failures(s provider.Status) []finding {
	if len(s.Outcomes) > 0 && s.Outcomes[0].Error != "" && time.Since(s.Outcomes[0].EndedAt) < recent {
		last := s.Outcomes[0]
		return []finding{warnf("Its last job failed %s ago: %s", terminal.Age(time.Since(last.EndedAt)), last.Error).fix(see("Jobs fail"))}
	}
	for _, p := range s.Placeholders {
		if p.Failure != nil {
			return []finding{warnf("It could not add a worker: %s", p.Failure.Message).fix(see("Jobs fail"))}
		}
	}
	return nil
}
