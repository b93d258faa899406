package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/internal/inventory"
)

// Dead says that a worker's VM runs and its Node is NotReady. While many Nodes
// are NotReady together none is dead: the fault is more likely the network's,
// and their pods may well be running.
func Dead(inv *inventory.Inventory, w *inventory.Worker) bool {
	many := inv.NotReady > max(1, len(inv.Nodes)/5)
	return !many && w.Node != nil && !w.Node.Ready && w.VM.State == inventory.StateRunning
}

// NotReady adds what to do about a NotReady Node to a cause that stems from it.
func NotReady(f *Facts, node *inventory.Node, cause string) Fault {
	w := f.Inventory.WorkerNamed(inventory.NodeRef{Name: node.Name})
	switch {
	case w == nil:
		return Fault{Node: node.Name, Summary: cause + ". Repair or reboot its VM"}
	case f.ReplaceDeadWorkers && Dead(f.Inventory, w) && f.Inventory.Joined > 1:
		return Fault{Node: node.Name, VM: w.VM.ID, Summary: cause + ". It will be replaced once cluster-autoscaler has drained it"}
	}
	return Fault{Node: node.Name, VM: w.VM.ID, Summary: cause, Remedy: RebootVM}
}

// Stray says that a worker has no Node, and that no job is bringing one.
func Stray(f *Facts, w *inventory.Worker) bool {
	if w.Node != nil || slices.Contains(f.Incoming, w.VM.ID) {
		return false
	}
	return AtRest(f.Inventory.Cluster.State) || f.OwnJob != "" || stuck(f) != nil
}

// Unremovable says what about the worker itself would fail its removal, or "".
func Unremovable(w *inventory.Worker) string {
	if w.Node != nil && w.Node.Name != strings.ToLower(w.VM.Name) {
		return "CKS drains by the VM's name, " + w.VM.Name + ", and the Node has another"
	}
	return ""
}

// Drain is what CKS's `kubectl drain` would meet on a worker.
type Drain struct {
	// Blocked is what would fail or hang it, or "".
	Blocked string
	// Untainted says that cluster-autoscaler no longer wants the Node gone.
	Untainted bool
	// DeadPods are the Terminating pods of a dead worker. They must be
	// force-deleted before the job, and do not count as blocking.
	DeadPods []inventory.Pod
}

// Possible says that the worker can go, if need be once its DeadPods have.
func (d Drain) Possible() bool { return d.Blocked == "" && !d.Untainted }

// ForeseeDrain judges an inspection of a worker VM's Node.
func ForeseeDrain(f *Facts, vmID string, in inventory.Inspection) Drain {
	w := f.Inventory.Worker(vmID)
	if w == nil || w.Node == nil {
		return Drain{Blocked: "its VM no longer matches a worker's Node"}
	}
	if in.Node == nil || in.Node.UID != w.Node.UID {
		return Drain{Blocked: "its Node is gone, and CKS cannot remove a VM without draining its Node"}
	}
	d := Drain{Untainted: !in.Node.Tainted, Blocked: Unremovable(w)}
	if inventory.ProtectedByOthers(in.Node) {
		d.Blocked = "someone has annotated it with scale-down-disabled"
	}
	for _, pod := range in.Pods {
		var problem string
		switch {
		case pod.HasFinalizers && pod.Terminating:
			problem = "is Terminating behind a finalizer, which would hang CKS's drain"
		case pod.Finished:
			continue
		case pod.Terminating && !in.Node.Ready && f.ReplaceDeadWorkers && Dead(f.Inventory, w):
			d.DeadPods = append(d.DeadPods, pod)
			continue
		case !in.Node.Ready:
			problem = "cannot end while the Node is NotReady"
		case pod.Terminating:
			problem = "is still Terminating, which would hang CKS's drain"
		case pod.Unmanaged:
			problem = "has no controller, which would fail CKS's drain"
		case pod.Guarded:
			problem = "is held by a PodDisruptionBudget, which would hang CKS's drain"
		default:
			continue
		}
		d.Blocked = fmt.Sprintf("pod %s/%s %s", pod.Namespace, pod.Name, problem)
		break
	}
	return d
}
