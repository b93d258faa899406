// Package doctor tests the doctor and status commands. Each test sets up one
// fault, on a real API server and a simulated CloudStack, and runs the binary.
package doctor
