// Package nodes runs the Kubernetes side of the provider on a real API server.
package nodes
