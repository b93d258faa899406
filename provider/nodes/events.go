package nodes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

func (c *Client) startEvents() {
	// The provider paces its own Events. The default filter, which lets one
	// through every five minutes after the first 25, would hide jobs.
	c.broadcaster = record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		BurstSize: 200, QPS: 0.5, MaxEvents: 100, LRUCacheSize: 512,
	}))
	c.broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: c.api.CoreV1().Events("")})
	c.recorder = c.broadcaster.NewRecorder(runtime.NewScheme(), corev1.EventSource{Component: component})
}

func (c *Client) Record(e provider.Event) {
	kind := corev1.EventTypeNormal
	if e.Warning {
		kind = corev1.EventTypeWarning
	}
	c.recorder.Event(c.subject(e), kind, e.Reason, e.Message)
}

// subject carries the uid by which `kubectl describe` finds an Event. For a
// Node, it also looks under the name.
func (c *Client) subject(e provider.Event) *corev1.ObjectReference {
	if e.Node != "" {
		return &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: e.Node, UID: types.UID(e.Node)}
	}
	journal := &corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: c.namespace, Name: journalName}
	if last := c.journal.last.Load(); last != nil {
		journal.UID = last.UID
	}
	return journal
}
