package doctor

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

const oldDrain = "CKS drains with --delete-local-data, which kubectl 1.31 and later reject, so every removal fails and ends in Alert"

func checkVersions(f *facts) ([]finding, error) {
	c, err := f.cloud()
	if err != nil {
		return nil, needs("cloudstack-api")
	}
	ctx, cancel := context.WithTimeout(f.ctx, callTimeout)
	defer cancel()
	// The role that CKS gives a project's cluster hides the version.
	name, err := c.Version(ctx)
	if err != nil && cloudstack.KindOf(err) != cloudstack.Role {
		return nil, err
	}
	release, _ := version.ParseGeneric(name)
	kubernetes, _ := version.ParseGeneric(c.cluster.KubernetesVersion)
	if k, err := f.kube(); err == nil {
		kubernetes = k.version
	}
	return judgeVersions(c.cluster, release, kubernetes), nil
}

// judgeVersions takes nil for a version that is not known.
func judgeVersions(c cloudstack.Cluster, release, kubernetes *version.Version) []finding {
	var findings []finding
	if c.Managed && c.PerRole && c.OfferingID == "" {
		findings = append(findings, failf(`The cluster has no default offering, so CloudStack up to 4.22.1 fails every change of size with "cluster service offering not found".`).
			fix("Make the cluster again, with a default offering beside those of the roles."))
	}
	if slices.ContainsFunc(c.VMs, func(vm cloudstack.VM) bool { return vm.External }) {
		findings = append(findings, warnf("The cluster has external nodes. CloudStack 4.22 is reported to fail scaling such a cluster on a firewall rule.").
			fix("If jobs fail with \"unable to update network rules\", take the external nodes out of the cluster."))
	}
	newKubectl := kubernetes == nil || kubernetes.AtLeast(version.MajorMinor(1, 31))
	switch {
	case release != nil && (!newKubectl || !drainsWithOldFlag(release)):
		return orOK(findings, "CloudStack %s has no known fault with this cluster.", release)
	case c.PerRole:
		return orOK(findings, "CloudStack 4.21 or later, with no known fault for this cluster.")
	case !newKubectl:
		return orOK(findings, "No CloudStack has a known fault with Kubernetes %s.", kubernetes)
	case release == nil || kubernetes == nil:
		return append(findings, skipf("A version cannot be read. Up to CloudStack 4.19.1, and on 4.20.0, %s.", oldDrain))
	default:
		return append(findings, failf("CloudStack %s cannot shrink Kubernetes %s: %s.", release, kubernetes, oldDrain).
			fix("Upgrade CloudStack to 4.19.2, 4.20.1 or later. Until then, hold the minimum at the present size."))
	}
}

func drainsWithOldFlag(release *version.Version) bool {
	return release.LessThan(version.MajorMinor(4, 19).WithPatch(2)) || release.Major() == 4 && release.Minor() == 20 && release.Patch() == 0
}
