package sequence

import (
	"slices"

	"github.com/cks-autoscaler/cks-autoscaler/test/live/api"
)

const (
	anywhere = "0.0.0.0/0"
	office   = "192.0.2.0/24"
)

// leaveAlert also stops the cluster, on the releases where a start is not enough.
var leaveAlert = []step{startCluster, stopCluster.ifInAlert(), startCluster, awaitReady("control-1"), awaitReady("worker-1")}

func steps(parts ...step) []step { return parts }

// Table returns every sequence, the slowest first.
func Table() []Sequence {
	return []Sequence{
		{Name: "a worker never joins", Cluster: Cluster{Workers: 2}, steps: slices.Concat(
			steps(nextNeverJoins, size(3).thenScan(), size(4)), leaveAlert,
			steps(size(2), size(3), standIn("worker-3", false), size(2).thenScan()))},
		{Name: "the domain has room for one volume", Cluster: Cluster{Workers: 2}, steps: slices.Concat(
			steps(limitDomain(api.Volumes, 4), readDomainLimit, size(5), attachISO("worker-3"), awaitReady("worker-3"), detachISO("worker-3").thenScan()),
			leaveAlert, steps(limitDomain(api.Volumes, -1), size(3), size(4), standIn("worker-4", false), size(3)))},
		{Name: "a stray has no Node to drain", steps: slices.Concat(
			steps(limitDomain(api.Volumes, 3), size(3), limitDomain(api.Volumes, -1)), leaveAlert,
			steps(remove("worker-2"), size(2), remove("worker-2").thenScan()))},
		{Name: "a growth by less than the surplus", steps: slices.Concat(
			steps(limitDomain(api.Volumes, 4), size(4), limitDomain(api.Volumes, -1), standIn("worker-2", true), standIn("worker-3", true)),
			leaveAlert, steps(size(2)))},
		{Name: "a Node is cordoned", Cluster: Cluster{Workers: 2}, steps: steps(cordon("worker-1"), size(3))},
		{Name: "a drain fails halfway", Cluster: Cluster{Workers: 4}, steps: steps(
			barePod("worker-3"), remove("worker-2", "worker-3", "worker-4"), startCluster.thenScan(), size(5))},
		{Name: "size is lowered with a spare VM", Since: "4.21", Cluster: Cluster{Workers: 4}, steps: steps(
			barePod("worker-3"), remove("worker-2", "worker-3", "worker-4"), spareVM("spare"), removeNodes("spare").thenScan(), size(4))},
		{Name: "a worker is stopped", Cluster: Cluster{Workers: 2}, steps: steps(
			onVM("rebootVirtualMachine", "worker-1").thenScan(), onVM("stopVirtualMachine", "worker-2").thenScan(), remove("worker-2"),
			onVM("destroyVirtualMachine", "worker-2"), onVM("startVirtualMachine", "worker-2").thenScan())},
		{Name: "starting the cluster starts a stopped worker", Cluster: Cluster{Workers: 2}, steps: steps(
			onVM("stopVirtualMachine", "worker-2").thenScan(), startCluster.thenScan())},
		{Name: "no host fits the worker offering", Since: "4.21", Cluster: Cluster{Workers: 2, WorkerOffering: true, Tagged: true}, steps: steps(
			noHostFits, size(3).thenScan(), startCluster, removeNodes("worker-3").thenScan())},
		{Name: "no host fits the default offering", Cluster: Cluster{Tagged: true}, steps: steps(noHostFits, size(2))},
		{Name: "the domain has room for one VM", Cluster: Cluster{Workers: 2}, steps: steps(limitDomain(api.VMs, 4), size(5))},
		{Name: "a tagged limit has room for one VM", Since: "4.20", Cluster: Cluster{Tagged: true, TaggedLimit: 3}, steps: steps(size(4).thenScan())},
		{Name: "the account has no room", steps: steps(limitAccount(api.VMs, 2), size(2).thenScan())},
		{Name: "a rule covers every port", Cluster: Cluster{Workers: 3}, steps: steps(
			addRule("tcp", 1, 65535, anywhere), addRule("tcp", 1, 65535, office), size(4),
			deleteRule(2222, anywhere), deleteRule(6443, anywhere), addRule("tcp", 1, 65535, anywhere), size(5))},
		{Name: "a rule covers the next SSH port", Cluster: Cluster{Workers: 2}, steps: steps(
			addRule("udp", 2222, 2230, anywhere), addRule("tcp", 2226, 2230, anywhere), size(3), size(4))},
		{Name: "rules without ports", steps: steps(addRule("tcp", 0, 0, office), deleteRule(2222, anywhere), addRule("tcp", 2222, 2223, anywhere), size(2))},
		{Name: "the SSH rule is narrowed", steps: steps(
			addRule("tcp", 2222, 2223, office), deleteRule(2222, anywhere), addRule("tcp", 2222, 2223, office), size(2),
			addRule("tcp", 2222, 2224, office), size(3))},
		{Name: "the SSH rule is deleted", steps: steps(deleteRule(2222, anywhere), size(2))},
		{Name: "a worker has a backup", BacksUp: true, Cluster: Cluster{Workers: 2}, steps: steps(backUp("worker-2"), remove("worker-2"))},
		{Name: "the cluster is started after a backup", Since: "4.21", BacksUp: true, Cluster: Cluster{Workers: 2}, steps: steps(
			backUp("worker-2"), remove("worker-2").thenScan(), startCluster.thenScan())},
		{Name: "a worker has delete protection", Since: "4.20", Cluster: Cluster{Workers: 2}, steps: steps(protect("worker-2"), remove("worker-2"))},
		{Name: "a project's stand-in ends a growth", Cluster: Cluster{Project: true}, steps: steps(
			denied("scaleKubernetesCluster", "listVirtualMachines", "listVolumes", "listFirewallRules", "createFirewallRule", "deleteFirewallRule",
				"listLoadBalancerRules", "listPortForwardingRules", "listNetworks", "listPublicIpAddresses", "startKubernetesCluster", "startVirtualMachine",
				"rebootVirtualMachine", "attachIso", "listAsyncJobs", "listEvents", "listKubernetesSupportedVersions", "listCapabilities", "listProjects"),
			nextNeverJoins, beginSize(2), awaitISO("worker-2"), standIn("worker-2", true), endOfJob, remove("worker-2"))},
		{Name: "growing and shrinking", steps: steps(
			beginSize(4), awaitISO("worker-4"), remove("worker-1"), endOfJob, remove("worker-2"), size(3), size(2))},
		{Name: "refusals", Cluster: Cluster{Workers: 2}, steps: steps(
			size(0), size(10), remove("worker-1", "worker-2"), remove("control-1"), remove("worker-1", "worker-1"), remove("worker-9"),
			onCluster(scaleCommand), switchOn(0, 3), switchOn(3, 3), switchOn(1, 10), stopCluster, size(3), startCluster)},
		{Name: "the autoscaling switch", steps: steps(
			switchOn(2, 4), switchOn(1, 3), switchOff, switchOff, switchOn(1, 3), deleteAutoscaler, switchOff.thenScan(), startCluster)},
		{Name: "three control nodes shrink by size", Cluster: Cluster{Workers: 3, ControlNodes: 3}, steps: steps(size(2), remove("control-3"))},
		{Name: "workers have an offering of their own", Since: "4.21", Cluster: Cluster{WorkerOffering: true}, steps: steps(
			size(2), remove("worker-1"), sizeWithoutPin(2).thenScan())},
		{Name: "workers larger than the default offering spend the totals", Since: "4.21", Cluster: Cluster{WorkerOffering: true}, steps: steps(
			size(4), remove("worker-2", "worker-3", "worker-4"))},
		{Name: "etcd nodes", Since: "4.21", Cluster: Cluster{EtcdNodes: 1}, steps: steps(size(2), size(3))},
		{Name: "the server is killed during a growth", Restarts: true, Cluster: Cluster{Workers: 2}, steps: steps(
			beginSize(4), awaitISO("worker-4"), restartServer, awaitReady("worker-3"), awaitReady("worker-4"), endOfJob, size(5), startCluster,
			size(4), size(5), standIn("worker-5", false), standIn("worker-6", false), size(4))},
	}
}
