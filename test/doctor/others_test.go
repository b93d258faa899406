package doctor

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func anothersAutoscaler(namespace, name string, flags ...string) *corev1.Pod {
	p := newPod(namespace, name)
	p.Spec.ServiceAccountName = name
	p.Spec.Containers[0].Image, p.Spec.Containers[0].Args = "cluster-autoscaler:v1.29.5", flags
	return p
}

func TestAnAutoscalerOfSomethingElseIsNeitherJudgedNorOfferedRights(t *testing.T) {
	s := twoWorkers(t)
	const elsewhere = "--nodes=1:3:11111111-2222-4333-8444-555555555555"
	s.run(anothersAutoscaler("team", "capi", "--cloud-provider=clusterapi", "--expander=price"), s.worker(0))
	s.run(anothersAutoscaler(system, "remote", "--cloud-provider=cloudstack", "--kubeconfig=/other", elsewhere), s.worker(0))
	r := s.doctor()
	r.want("autoscaler", "fail", "No cluster-autoscaler runs for this cluster", "team/capi (clusterapi)", "!price", "!old autoscaler")
	r.want("rbac", "ok", "!capi", "!remote")
	r.want("cloudstack-api", "ok")

	s.install(s.shippedPod())
	s.run(anothersAutoscaler("team", "metal", "--cloud-provider=externalgrpc"), s.worker(0))
	r = s.doctor()
	r.want("autoscaler", "ok", "runs in pod kube-system/cks-autoscaler-0", "team/metal (externalgrpc)")
	r.want("rbac", "ok", "!team/")

	s.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: cluster-autoscaler, namespace: kube-system}, spec: {holderIdentity: capi}}")
	s.doctor().want("autoscaler", "fail", "team/capi scales something else, but holds the lease")
}

func TestATenantsPodThatLooksLikeOursGetsNoRightsAndNamesNoCluster(t *testing.T) {
	s := twoWorkers(t)
	lookalike := anothersAutoscaler("team", "lookalike", "--cloud-provider=externalgrpc")
	lookalike.Labels = map[string]string{"app.kubernetes.io/name": "cks-autoscaler"}
	s.run(lookalike, s.worker(0))
	s.run(anothersAutoscaler("team", "old", "--cloud-provider=cloudstack", "--nodes=1:3:11111111-2222-4333-8444-555555555555"), s.worker(0))
	r := s.doctor()
	r.want("rbac", "fail", "team/lookalike lacks", "--namespace=team", "!kubectl")
	r.want("cloudstack-api", "ok")
}

func TestANamespacesDefaultAccountIsOfferedNoRights(t *testing.T) {
	s := twoWorkers(t)
	p := s.shippedPod()
	p.Spec.ServiceAccountName = ""
	s.install(p)
	s.doctor().want("rbac", "fail", "kube-system/default lacks", "a ServiceAccount of its own", "!kubectl")
}

func TestOurOwnAutoscalerWithAnotherCloudProviderIsStillOurs(t *testing.T) {
	s := twoWorkers(t)
	s.install(s.withAutoscaler("latest", "--cloud-provider=clusterapi"))
	s.doctor().want("autoscaler", "fail", "never calls the provider")
}
