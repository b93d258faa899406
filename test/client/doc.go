// Package client runs the CloudStack client against every simulated release.
package client
