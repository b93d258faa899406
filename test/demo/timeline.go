package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/sim"
)

// timeline prints who did what, and when. It is also the provider's log.
type timeline struct {
	out   io.Writer
	began time.Time
	mu    sync.Mutex
	// running names the worker VMs last seen running, and is nil before the first look.
	running []string
}

var uuidTail = regexp.MustCompile(`(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (t *timeline) say(who, what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(t.out, "%5.1fs  %-10s  %s\n", time.Since(t.began).Seconds(), who, uuidTail.ReplaceAllString(what, ""))
}

func (t *timeline) showVMs(workers []sim.VM) {
	var running []string
	for _, vm := range workers {
		if vm.State != sim.VMRunning {
			continue
		}
		if running = append(running, vm.Name); t.running != nil && !slices.Contains(t.running, vm.Name) {
			t.say("CloudStack", "started VM "+vm.Name)
		}
	}
	for _, name := range t.running {
		if !slices.Contains(running, name) {
			t.say("CloudStack", "destroys VM "+name)
		}
	}
	t.running = running
}

func (*timeline) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }
func (t *timeline) WithAttrs([]slog.Attr) slog.Handler             { return t }
func (t *timeline) WithGroup(string) slog.Handler                  { return t }

func (t *timeline) Handle(_ context.Context, r slog.Record) error {
	t.say("provider", r.Message)
	return nil
}
