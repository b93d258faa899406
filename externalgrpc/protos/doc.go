// Package protos holds the externalgrpc protocol of cluster-autoscaler and the
// code generated from it.
package protos

//go:generate buf generate
