// Package provider checks each rule of the design, and replays published
// failures, on the real provider and client in virtual time.
package provider
