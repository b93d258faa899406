package main

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestTheDemoGrowsHealsAndShrinks(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var out strings.Builder
	if err := run(ctx, &out, 100*time.Millisecond); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	rest := out.String()
	for _, want := range []string{"Simulated:", "is to add 3 workers", "a pod runs on", "has powered off", "state is Alert", "started VM", "state is Running", "is to remove 3 workers", "is Running after 2 scale jobs"} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, &out)
		}
	}
}
