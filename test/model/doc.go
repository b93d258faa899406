// Package model checks the provider's guarantees on random histories, in
// virtual time.
//
// A seed fixes the cluster and the sequence of actions; the scheduling of
// goroutines and the provider's jitter still vary, so a failure prints its
// whole history. CKS_SEQUENCES sets how many seeds are run, and CKS_SEED the first.
package model
