// Package telemetry holds the provider's logger, metrics and probes.
package telemetry

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/cks-autoscaler/cks-autoscaler/internal/terminal"
)

// NewLogger returns a logger for a level (debug, info, warn or error) and a
// format (json or text).
func NewLogger(w io.Writer, level, format string) (*slog.Logger, error) {
	opts := &slog.HandlerOptions{ReplaceAttr: spellDurations}
	switch level {
	case "debug":
		opts.Level = slog.LevelDebug
	case "info":
		opts.Level = slog.LevelInfo
	case "warn":
		opts.Level = slog.LevelWarn
	case "error":
		opts.Level = slog.LevelError
	default:
		return nil, fmt.Errorf("unknown log level %q: use debug, info, warn or error", level)
	}
	switch format {
	case "json":
		return slog.New(slog.NewJSONHandler(terminal.EscapeJSON(w), opts)), nil
	case "text":
		return slog.New(slog.NewTextHandler(w, opts)), nil
	default:
		return nil, fmt.Errorf("unknown log format %q: use json or text", format)
	}
}

// spellDurations writes "1m30s" where JSON would have a count of nanoseconds.
func spellDurations(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindDuration {
		return slog.String(attr.Key, attr.Value.Duration().String())
	}
	return attr
}
