package doctor

import (
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/internal/names"
)

// permission is one verb on one resource.
type permission struct {
	verb, group, resource string
	// namespace is empty for the whole cluster, and name for every object.
	namespace, name string
}

// qualified spells the resource as kubectl does.
func (p permission) qualified() string {
	if p.group == "" {
		return p.resource
	}
	return p.resource + "." + p.group
}

// optional says that the provider scales without it. An earlier release's role lacks these.
func (p permission) optional() bool {
	return slices.Contains(expand(slices.Concat(healingRules, []rule{{verbs: "list", resources: "services"}, {verbs: "create", resources: "pods/eviction"}})), p)
}

// rule is a row of the tables below. Verbs and resources are lists with spaces.
type rule struct {
	verbs, group, resources string
	namespace, name         string
}

func expand(rules []rule) []permission {
	var all []permission
	for _, r := range rules {
		for resource := range strings.FieldsSeq(r.resources) {
			for verb := range strings.FieldsSeq(r.verbs) {
				all = append(all, permission{verb, r.group, resource, r.namespace, r.name})
			}
		}
	}
	return all
}

// autoscalerPermissions lists what cluster-autoscaler 1.minor needs.
func autoscalerPermissions(a autoscaler, minor uint) []permission {
	rules := []rule{
		{verbs: "get list watch update", resources: "nodes"},
		{verbs: "get list watch", resources: "pods"},
		{verbs: "create", resources: "pods/eviction"},
		{verbs: "create patch", resources: "events"},
		{verbs: "list watch", resources: "namespaces services replicationcontrollers persistentvolumes persistentvolumeclaims"},
		{verbs: "list watch", group: "apps", resources: "daemonsets replicasets statefulsets"},
		{verbs: "list watch", group: "batch", resources: "jobs"},
		{verbs: "list watch", group: "policy", resources: "poddisruptionbudgets"},
		{verbs: "list watch", group: "storage.k8s.io", resources: "storageclasses csinodes csidrivers csistoragecapacities"},
	}
	if minor >= 32 {
		rules = append(rules, rule{verbs: "list watch", group: "storage.k8s.io", resources: "volumeattachments"})
	}
	if minor >= 35 || a.enabled("enable-dynamic-resource-allocation", false) {
		rules = append(rules, rule{verbs: "list watch", group: "resource.k8s.io", resources: "deviceclasses resourceslices resourceclaims"})
	}
	if a.enabled("write-status-configmap", true) {
		rules = append(rules,
			rule{verbs: "create", resources: "configmaps", namespace: a.home()},
			rule{verbs: "get update delete", resources: "configmaps", namespace: a.home(), name: a.statusName()})
	}
	if a.enabled("leader-elect", true) {
		rules = append(rules,
			rule{verbs: "create", group: "coordination.k8s.io", resources: "leases", namespace: a.home()},
			rule{verbs: "get update", group: "coordination.k8s.io", resources: "leases", namespace: a.home(), name: a.lease()})
	}
	if strings.Contains(a.flag("expander"), "priority") {
		rules = append(rules, rule{verbs: "list watch", resources: "configmaps", namespace: a.home()})
	}
	return expand(rules)
}

var (
	healingRules = []rule{{verbs: "create delete", resources: "nodes"}}
	deletePods   = rule{verbs: "delete", resources: "pods"}
	healAllRules = []rule{{verbs: "patch", resources: "nodes/status"}, {verbs: "list", resources: "persistentvolumes"}, deletePods}
)

func providerPermissions(namespace string, p program) []permission {
	rules := []rule{
		{verbs: "get list watch patch", resources: "nodes"},
		{verbs: "list", resources: "pods services"},
		{verbs: "create", resources: "pods/eviction"},
		{verbs: "list", group: "policy", resources: "poddisruptionbudgets"},
		{verbs: "list", group: "apps", resources: "daemonsets"},
		{verbs: "create patch", resources: "events"},
		{verbs: "create", resources: "configmaps", namespace: namespace},
		{verbs: "get list watch update", resources: "configmaps", namespace: namespace, name: names.JournalConfigMap},
		{verbs: "get update", resources: "configmaps", namespace: namespace, name: names.StatusConfigMap},
	}
	if p.flag("heal") != "off" {
		rules = append(rules, healingRules...)
	}
	if p.flag("heal") == "all" {
		rules = append(rules, healAllRules...)
	}
	if p.enabled("replace-dead-workers", false) {
		rules = append(rules, deletePods)
	}
	return expand(rules)
}
