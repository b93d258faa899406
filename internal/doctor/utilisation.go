package doctor

import (
	corev1 "k8s.io/api/core/v1"
)

// gpuResources are those by which cluster-autoscaler knows a Node with GPUs.
var gpuResources = []corev1.ResourceName{"nvidia.com/gpu", "habana.ai/gaudi", "amd.com/gpu", "microsoft.com/directx"}

// utilisation is the share of a Node's fullest resource that pods request.
type utilisation struct {
	resource         corev1.ResourceName
	share, threshold float64
}

func (u utilisation) idle() bool { return u.share <= u.threshold }

// utilisationOf measures as cluster-autoscaler does: a Node with GPUs by those alone.
func utilisationOf(n *layoutNode, a autoscaler) utilisation {
	allocatable := amountsOf(n.Status.Allocatable)
	measured, threshold := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}, a.number("scale-down-utilization-threshold", 0.5)
	for _, gpu := range gpuResources {
		if allocatable.of(gpu) > 0 {
			measured, threshold = []corev1.ResourceName{gpu}, a.number("scale-down-gpu-utilization-threshold", 0.5)
			break
		}
	}
	noDaemons, noMirrors := a.enabled("ignore-daemonsets-utilization", false), a.enabled("ignore-mirror-pods-utilization", false)
	fullest := utilisation{resource: measured[0], threshold: threshold}
	for _, resource := range measured {
		requested, room := int64(0), allocatable.of(resource)
		for _, p := range n.pods {
			if noDaemons && p.daemon || noMirrors && p.mirror {
				room -= p.requests.of(resource)
			} else {
				requested += p.requests.of(resource)
			}
		}
		if share := float64(requested) / float64(max(room, 1)); share > fullest.share {
			fullest.resource, fullest.share = resource, share
		}
	}
	return fullest
}
