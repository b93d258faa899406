// Package bench measures the provider against its goals, beside
// cluster-autoscaler's in-tree provider, and prints the tables of
// docs/performance.md. It is a test binary because virtual time needs one, and
// does nothing without -measure, which `make bench` gives.
//
// A run fails if a goal is missed, or if a section cannot measure.
package bench
