package cloudstack

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Now returns the server's time as learned from Date headers, and ours until
// one has been seen. CloudStack's own web server sends none; a proxy in front
// of it usually does.
func (c *Client) Now() time.Time { return c.clock.at(time.Now()) }

// Skew returns how far the server's clock is ahead of ours, to the second.
func (c *Client) Skew() time.Duration {
	now := time.Now()
	return c.clock.at(now).Sub(now.Round(0)).Round(time.Second)
}

// clock runs on from its last reading by monotonic time, so that a step of our
// wall clock does not move it.
type clock struct{ last atomic.Pointer[reading] }

type reading struct{ server, local time.Time }

func (c *clock) at(local time.Time) time.Time {
	if last := c.last.Load(); last != nil {
		return last.server.Add(local.Sub(last.local))
	}
	return local.Round(0)
}

// learn takes in a reply's Date. That is cut to the second and was written at
// some moment of the round trip, so an estimate that agrees with it is kept.
func (c *clock) learn(header http.Header, sent, received time.Time) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	server := c.at(received)
	if server.Before(date) || server.After(date.Add(time.Second+received.Sub(sent))) {
		server = date
	}
	c.last.Store(&reading{server: server, local: received})
}
