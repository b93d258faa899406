package provider

import "errors"

// Group is the node group as cluster-autoscaler sees it. Its id is the CKS
// cluster's UUID.
type Group struct {
	ID     string `json:"id"`
	Min    int    `json:"min"`
	Max    int    `json:"max"`
	Target int    `json:"target"`
}

// NodeRef is how cluster-autoscaler names a Node. For an instance that has no
// Node, it gives the instance's id as both name and providerID.
type NodeRef struct {
	Name       string
	ProviderID string
}

// Instance is a worker or a placeholder.
type Instance struct {
	ID    string
	State InstanceState
	// Failure is set only on a placeholder: cluster-autoscaler deletes a failed
	// instance without draining it.
	Failure *Failure
}

// InstanceState is where an instance is in its life.
type InstanceState int

// The states of an instance.
const (
	InstanceRunning InstanceState = iota + 1
	InstanceCreating
	InstanceDeleting
)

// Failure is why a placeholder will not become a worker.
type Failure struct {
	// Code is one of a few, since cluster-autoscaler makes it a metric label.
	Code           string `json:"code"`
	Message        string `json:"message"`
	OutOfResources bool   `json:"outOfResources"`
}

// Template describes the Node that a new worker would have.
type Template struct {
	Labels    map[string]string
	Taints    []Taint
	Resources []Resource
}

// Taint is a Node's taint.
type Taint struct {
	Key, Value, Effect string
}

// Resource is one of a Node's resources. The amounts are Kubernetes quantities.
type Resource struct {
	Name, Capacity, Allocatable string
}

// Every error from a call of cluster-autoscaler's wraps one of these.
var (
	// ErrUnavailable means that the provider lacks the facts to answer, or could
	// not record the request.
	ErrUnavailable = errors.New("not ready")
	// ErrUnknownGroup means that the call names another node group.
	ErrUnknownGroup = errors.New("unknown node group")
	// ErrInvalid means that the request is malformed.
	ErrInvalid = errors.New("invalid request")
	// ErrRefused means that the request was understood and nothing was changed.
	ErrRefused = errors.New("refused")
)
