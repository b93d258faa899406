package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cks-autoscaler/cks-autoscaler/internal/history"
)

// Command runs cks-autoscaler as the cluster's admin, and returns its standard
// output. An error has what it wrote to standard error.
func (r *Rig) Command(ctx context.Context, input string, args ...string) (string, error) {
	binary, err := Binary()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, binary, append(args, "--kubeconfig="+r.Kubeconfig)...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

// SetPolicy returns once a running provider follows the policy.
func (r *Rig) SetPolicy(ctx context.Context, text string) error {
	_, err := r.Command(ctx, text, "policy", "--filename=-")
	return err
}

// Window is a policy with the one schedule "office", which opens in the minute of start.
func Window(start time.Time, lasts time.Duration, minSize int) string {
	return fmt.Sprintf("schedules:\n- {name: office, start: %s * * *, duration: %s, minSize: %d}\n", start.UTC().Format("4 15"), lasts, minSize)
}

// History returns the entries that `history` prints, oldest first.
func (r *Rig) History(ctx context.Context) ([]history.Entry, error) {
	out, err := r.Command(ctx, "", "history", "--output=json")
	if err != nil {
		return nil, err
	}
	var report struct{ Entries []history.Entry }
	err = json.Unmarshal([]byte(out), &report)
	return report.Entries, err
}

// AddOwnDeployment stands in for an install, whose Deployment owns the headroom
// and gives it its image. It has no pod.
func (r *Rig) AddOwnDeployment(ctx context.Context) error {
	labels := map[string]string{"app": serviceAccount}
	_, err := r.Client.AppsV1().Deployments(namespace).Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: serviceAccount},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "provider", Image: "never-pulled"}}},
			},
		},
	}, metav1.CreateOptions{})
	return err
}

// SpareNodes names the Nodes on which a pod holds headroom.
func (r *Rig) SpareNodes(ctx context.Context) (names []string, _ error) {
	pods, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "cks-autoscaler/headroom", FieldSelector: "status.phase=Running"})
	for _, pod := range pods.Items {
		names = append(names, pod.Spec.NodeName)
	}
	return names, err
}
