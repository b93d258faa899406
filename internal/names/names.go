// Package names holds the names of the provider's Kubernetes objects, for the
// code that writes them and the messages that point at them.
package names

// The ConfigMaps, and the annotation on the journal that pauses the provider.
const (
	JournalConfigMap = "cks-autoscaler-journal"
	StatusConfigMap  = "cks-autoscaler-status"
	PauseAnnotation  = "cks-autoscaler/paused"
)
