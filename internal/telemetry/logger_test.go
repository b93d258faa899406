package telemetry_test

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"k8s.io/klog/v2"

	"github.com/cks-autoscaler/cks-autoscaler/internal/telemetry"
)

func TestALevelDropsTheLinesBelowIt(t *testing.T) {
	for level, want := range map[string]int{"debug": 4, "info": 3, "warn": 2, "error": 1} {
		var out strings.Builder
		log, err := telemetry.NewLogger(&out, level, "text")
		if err != nil {
			t.Fatal(err)
		}
		log.Debug("a")
		log.Info("b")
		log.Warn("c")
		log.Error("d")
		if got := strings.Count(out.String(), "\n"); got != want {
			t.Errorf("%s: %d lines, want %d", level, got, want)
		}
	}
}

func TestEachFormatSpellsDurationsAndKeepsARecordOnOneLine(t *testing.T) {
	for format, want := range map[string]string{
		"json": `"msg":"ended","took":"1m30s","error":"two\nlines"}` + "\n",
		"text": `msg=ended took=1m30s error="two\nlines"` + "\n",
	} {
		var out strings.Builder
		log, err := telemetry.NewLogger(&out, "info", format)
		if err != nil {
			t.Fatal(err)
		}
		log.Info("ended", "took", 90*time.Second, "error", "two\nlines")
		if !strings.HasSuffix(out.String(), want) {
			t.Errorf("%s: got %s, want it to end in %s", format, out.String(), want)
		}
	}
}

func TestNeitherFormatWritesWhatATerminalWouldObey(t *testing.T) {
	for _, format := range []string{"json", "text"} {
		var out strings.Builder
		log, err := telemetry.NewLogger(&out, "info", format)
		if err != nil {
			t.Fatal(err)
		}
		log.Info("failed", "error", "a\u009b2J\u202eb")
		if !strings.Contains(out.String(), `"a\u009b2J\u202eb"`) {
			t.Errorf("%s: got %q", format, out.String())
		}
	}
}

func TestAnUnknownLevelOrFormatIsRefusedWithTheChoices(t *testing.T) {
	for _, c := range []struct{ level, format, want string }{
		{"verbose", "json", `"verbose": use debug, info, warn or error`},
		{"info", "yaml", `"yaml": use json or text`},
	} {
		if _, err := telemetry.NewLogger(io.Discard, c.level, c.format); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %s", err, c.want)
		}
	}
}

func TestOnlyACancellationIsDroppedFromClientGosErrors(t *testing.T) {
	var out strings.Builder
	klog.SetSlogLogger(telemetry.WithoutCancellations(slog.New(slog.NewTextHandler(&out, nil))))
	defer klog.ClearLogger()
	log := klog.Background().WithValues("verb", "get")
	log.Error(context.Canceled, "cut short")
	log.Error(context.DeadlineExceeded, "too slow")
	if got := out.String(); strings.Contains(got, "cut short") || !strings.Contains(got, "too slow") {
		t.Errorf("the log is %q", got)
	}
}
