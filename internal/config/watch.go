package config

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

const pollInterval = 3 * time.Second

// Watch calls apply whenever the files give settings other than the current
// ones, until ctx ends. While they are broken, or apply refuses them, the old
// settings stay, and each fault is logged once.
//
// It compares content rather than file times, so it needs no knowledge of how a
// Secret volume swaps its symlinks.
func (s Source) Watch(ctx context.Context, log *slog.Logger, current cloudstack.Settings, apply func(cloudstack.Settings) error) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	reported := ""
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		next, err := s.Load()
		changed := err == nil && !reflect.DeepEqual(next, current)
		if changed {
			err = apply(next)
		}
		if err != nil {
			if err.Error() != reported {
				log.Error("Keeping the old CloudStack settings, because the new ones are unusable", "error", err)
			}
			reported = err.Error()
			continue
		}
		if changed {
			log.Info("Reloaded the CloudStack settings", "settings", next)
		} else if reported != "" {
			log.Info("The CloudStack settings are usable again, and unchanged")
		}
		current, reported = next, ""
	}
}
