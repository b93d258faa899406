// Package telemetry holds the provider's logger, metrics and probes.
package telemetry

import (
	"context"
	"errors"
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

// WithoutCancellations drops the records whose error is a cancelled context.
// client-go logs one as an error if a shutdown cuts a reply short.
func WithoutCancellations(log *slog.Logger) *slog.Logger { return slog.New(uncancelled{log.Handler()}) }

type uncancelled struct{ slog.Handler }

func (h uncancelled) Handle(ctx context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if err, _ := attr.Value.Any().(error); errors.Is(err, context.Canceled) {
			return nil
		}
	}
	return h.Handler.Handle(ctx, r)
}

func (h uncancelled) WithAttrs(attrs []slog.Attr) slog.Handler {
	return uncancelled{h.Handler.WithAttrs(attrs)}
}

func (h uncancelled) WithGroup(name string) slog.Handler {
	return uncancelled{h.Handler.WithGroup(name)}
}
