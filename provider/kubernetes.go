package provider

import (
	"context"
	"errors"
	"time"
)

// Kubernetes is the part of the Kubernetes API that the provider uses.
type Kubernetes interface {
	// Changed fires when Nodes or JournalVersion may have changed.
	Changed() <-chan struct{}
	// Nodes returns the cached Nodes sorted by name, or why there are none yet.
	// It returns the same slice for as long as nothing has changed.
	Nodes() ([]Node, error)
	// Inspect reads a Node and its pods from the API server itself.
	Inspect(ctx context.Context, node string) (Inspection, error)

	// JournalVersion is the journal's version as last seen by a watch.
	JournalVersion() string
	ReadJournal(ctx context.Context) (JournalRecord, error)
	// WriteJournal replaces the data of the given version, or creates the
	// journal if version is empty. It fails with ErrConflict otherwise.
	WriteJournal(ctx context.Context, data, version string) (JournalRecord, error)

	SetProviderID(ctx context.Context, node Node, providerID string) error
	// HandBack removes cluster-autoscaler's deletion taint, and the cordon if
	// asked. A taint set after the call began is a new removal's, and stays.
	HandBack(ctx context.Context, node Node, uncordon bool) error
	// Keep stops cluster-autoscaler from picking the Node. An empty reason undoes it.
	Keep(ctx context.Context, node Node, reason string) error
	// ForceDelete removes a pod without waiting for its kubelet.
	ForceDelete(ctx context.Context, pod Pod) error

	// Record queues an Event.
	Record(Event)
	PublishStatus(ctx context.Context, s Status) error
}

// ErrConflict means that someone else wrote the journal first.
var ErrConflict = errors.New("the journal was changed by someone else")

// JournalRecord is the journal as stored. The zero value is a journal that does
// not exist.
type JournalRecord struct {
	Data    string
	Version string
	Paused  bool
}

// Node is what the provider needs to know of a Kubernetes Node.
type Node struct {
	Name, UID, ProviderID string
	Ready, Cordoned       bool
	ControlPlane          bool
	// Tainted says that the Node carries cluster-autoscaler's deletion taint,
	// and TaintedAt when it was put there, if the taint says so.
	Tainted   bool
	TaintedAt time.Time
	// Protected says that cluster-autoscaler may not remove the Node. Kept is
	// our reason, if it was we who said so.
	Protected bool
	Kept      string

	Labels    map[string]string
	Taints    []Taint
	Resources []Resource
}

// protectedByOthers says that the protection is not ours.
func (n *Node) protectedByOthers() bool { return n.Protected && n.Kept == "" }

// Inspection is a Node as it is at this moment.
type Inspection struct {
	// Node is nil if the Node does not exist.
	Node *Node
	// Pods are those that `kubectl drain --ignore-daemonsets` would act on.
	Pods []Pod
}

// Pod is a pod that a drain would have to get rid of.
type Pod struct {
	Namespace, Name, UID string
	Terminating          bool
	// Finished says that the pod has ended, so that it goes without its kubelet.
	Finished bool
	// HasFinalizers says that even a forced deletion would not remove the pod.
	HasFinalizers bool
	// Unmanaged says that drain refuses the pod unless forced.
	Unmanaged bool
	// Guarded says that a PodDisruptionBudget forbids its eviction now.
	Guarded bool
}

// Event is a Kubernetes Event.
type Event struct {
	Reason  string
	Message string
	Warning bool
	// Node is the Node concerned. If empty, the Event is about the whole group.
	Node string
}
