package provider

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// repeat calls step whenever wake fires or the wait that step asked for is over.
func repeat(ctx context.Context, wake <-chan struct{}, step func(context.Context) time.Duration) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		timer.Reset(step(stepCtx))
		cancel()
		select {
		case <-ctx.Done():
		case <-wake:
		case <-timer.C:
		}
	}
}

// signal wakes a loop. Signals sent while the loop is busy merge into one.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// moment is a time that goroutines share.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) set(t time.Time) { m.at.Store(&t) }

func (m *moment) get() time.Time {
	if t := m.at.Load(); t != nil {
		return *t
	}
	return time.Time{}
}

// complaints remembers when each kind of failure was last logged.
type complaints struct {
	mu   sync.Mutex
	last map[string]time.Time
}

// complain logs a failure that a loop will retry, at most once a minute for
// each message. A failure caused by shutdown is not logged.
func (p *Provider) complain(ctx context.Context, message string, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	c := &p.complaints
	c.mu.Lock()
	due := time.Since(c.last[message]) >= time.Minute
	if due {
		if c.last == nil {
			c.last = map[string]time.Time{}
		}
		c.last[message] = time.Now()
	}
	c.mu.Unlock()
	if due {
		p.log.Warn(message, "error", err)
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
