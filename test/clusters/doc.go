// Package clusters tests the command `clusters` against the simulator.
package clusters
