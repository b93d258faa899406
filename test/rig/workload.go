package rig

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyappsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/cks-autoscaler/cks-autoscaler/test/wait"
)

const workload = "demand"

// SetDemand scales Deployment default/demand. Each of its pods asks for 60% of
// a worker's CPUs, so it needs a worker of its own and keeps that worker busy.
func (r *Rig) SetDemand(ctx context.Context, pods int) error {
	labels := map[string]string{"app": workload}
	cpu := resource.NewMilliQuantity(int64(r.Cluster.Workers()[0].Offering.CPUs)*600, resource.DecimalSI)
	pod := applyv1.PodSpec().WithTerminationGracePeriodSeconds(1).WithContainers(
		applyv1.Container().WithName("work").WithImage("never-pulled").
			WithResources(applyv1.ResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceCPU: *cpu})))
	deployment := applyappsv1.Deployment(workload, metav1.NamespaceDefault).WithSpec(
		applyappsv1.DeploymentSpec().WithReplicas(int32(pods)).
			WithSelector(applymetav1.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(applyv1.PodTemplateSpec().WithLabels(labels).WithSpec(pod)))
	_, err := r.Client.AppsV1().Deployments(metav1.NamespaceDefault).Apply(ctx, deployment, metav1.ApplyOptions{FieldManager: "rig"})
	return err
}

// Demand is how the pods of SetDemand stand. Terminating pods are left out.
type Demand struct {
	// Running holds the Node of each running pod, sorted.
	Running []string
	Pending int
}

// Demand returns how the pods of SetDemand stand.
func (r *Rig) Demand(ctx context.Context) (Demand, error) {
	var d Demand
	pods, err := r.Client.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: "app=" + workload})
	if err != nil {
		return d, err
	}
	for _, pod := range pods.Items {
		switch {
		case pod.DeletionTimestamp != nil:
		case pod.Status.Phase == corev1.PodRunning:
			d.Running = append(d.Running, pod.Spec.NodeName)
		default:
			d.Pending++
		}
	}
	slices.Sort(d.Running)
	return d, nil
}

// WaitDemand waits until exactly so many pods run and so many are pending.
func (r *Rig) WaitDemand(ctx context.Context, running, pending int) (d Demand, err error) {
	err = wait.Until(ctx, fmt.Sprintf("%d running and %d pending pods", running, pending), func() (err error) {
		if d, err = r.Demand(ctx); err == nil && (len(d.Running) != running || d.Pending != pending) {
			err = fmt.Errorf("%d running and %d pending", len(d.Running), d.Pending)
		}
		return err
	})
	return d, err
}
