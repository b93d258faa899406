package externalgrpc

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestFilesThatBreakAreReportedWithoutAnyHandshake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		gone := filepath.Join(t.TempDir(), "tls.crt")
		m := &mutualTLS{files: tlsFiles{cert: gone}, log: slog.New(slog.NewTextHandler(&log, nil))}

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		m.watch(ctx)
		if n := strings.Count(log.String(), gone); n != 1 {
			t.Errorf("%d reports in an hour, want 1:\n%s", n, log.String())
		}
	})
}
