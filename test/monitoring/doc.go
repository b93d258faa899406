// Package monitoring holds the alert rules, the dashboard and docs/monitoring.md
// against the metrics that the provider exports. promtool evaluates the queries.
package monitoring
