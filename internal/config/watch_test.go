package config

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

// publish replaces a volume's files as the kubelet does, by swapping ..data.
func publish(t *testing.T, volume, config, ca string) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "config"), config)
	write(t, filepath.Join(dir, "ca"), ca)
	next := filepath.Join(volume, "..data_tmp")
	if err := errors.Join(os.Symlink(dir, next), os.Rename(next, filepath.Join(volume, "..data"))); err != nil {
		t.Fatal(err)
	}
}

func TestWatchFollowsASecretVolumeAndOutlivesBrokenFiles(t *testing.T) {
	ca := certificate()
	synctest.Test(t, func(t *testing.T) {
		volume := t.TempDir()
		source := Source{Path: filepath.Join(volume, "config"), CAFile: filepath.Join(volume, "ca")}
		publish(t, volume, clean, ca)
		if err := errors.Join(os.Symlink("..data/config", source.Path), os.Symlink("..data/ca", source.CAFile)); err != nil {
			t.Fatal(err)
		}
		initial, err := source.Load()
		if err != nil {
			t.Fatal(err)
		}

		var log bytes.Buffer
		var applied []string
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go source.Watch(ctx, slog.New(slog.NewTextHandler(&log, nil)), initial, func(s cloudstack.Settings) error {
			if s.APIKey == "Hush-Refused" {
				return errors.New("refused")
			}
			applied = append(applied, s.APIKey)
			return nil
		})

		for _, step := range []struct {
			name, config, ca, applied string
			errors                    int
		}{
			{"a new comment", clean + "# x", ca, "", 0},
			{"a new key", edit("Hush-Key", "Hush-2"), ca, "Hush-2", 0},
			{"a broken file", "Hush", ca, "", 1},
			{"the file restored", edit("Hush-Key", "Hush-2"), ca, "", 0},
			{"broken again", "Hush", ca, "", 1},
			{"a broken CA file", clean, "x", "", 1},
			{"refused settings", edit("Hush-Key", "Hush-Refused"), ca, "", 1},
			{"a new CA alone", edit("Hush-Key", "Hush-2"), ca + ca, "Hush-2", 0},
		} {
			log.Reset()
			applied = nil
			publish(t, volume, step.config, step.ca)
			// Off the beat, so that the watcher is asleep during the next step.
			time.Sleep(5*pollInterval + time.Millisecond)
			synctest.Wait()
			if strings.Join(applied, " ") != step.applied || strings.Count(log.String(), "level=ERROR") != step.errors || strings.Contains(log.String(), "Hush") {
				t.Errorf("%s: applied %q, want %q and %d errors without a key in:\n%s", step.name, applied, step.applied, step.errors, &log)
			}
		}
	})
}
