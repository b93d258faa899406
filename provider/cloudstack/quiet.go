package cloudstack

import (
	"sync"
	"time"
)

// quiet holds every call back for as long as the server has asked. A short wait
// is sat out by the call that met it; a long one would else be broken by the next.
type quiet struct {
	mu    sync.Mutex
	until time.Time
	kind  Kind
}

// heed notes a refusal that asks for a long wait.
func (q *quiet) heed(err *Error) {
	if err.RetryAfter <= longestWait {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.until, q.kind = time.Now().Add(err.RetryAfter), Unavailable
	if err.Kind == Throttled {
		q.kind = Throttled
	}
}

// refusal returns the error of a call that may not be sent yet, or nil.
func (q *quiet) refusal(command string) *Error {
	q.mu.Lock()
	defer q.mu.Unlock()
	left := time.Until(q.until)
	if left <= 0 {
		return nil
	}
	return &Error{Command: command, Kind: q.kind, RetryAfter: left, Text: "not sent: the server asked for no call before " + q.until.UTC().Format(time.RFC3339)}
}
