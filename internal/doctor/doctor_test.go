package doctor

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestResultsStreamAndACheckThatHangsCannotOutlastThirtySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := make(chan struct{})
		defer close(never)
		quick := func(*facts) ([]finding, error) { return []finding{okf("fine")}, nil }
		hang := func(*facts) ([]finding, error) {
			<-never
			return nil, nil
		}
		var (
			start    = time.Now()
			arrivals []time.Duration
			grades   []severity
		)
		runChecks(t.Context(), []check{{run: quick}, {run: hang}, {run: quick}}, Options{}, func(r Result) bool {
			arrivals, grades = append(arrivals, time.Since(start)), append(grades, r.severity())
			return true
		})
		if !slices.Equal(grades, []severity{ok, fail, ok}) || arrivals[0] != 0 || arrivals[2] >= 30*time.Second {
			t.Errorf("got %v after %v", grades, arrivals)
		}
	})
}

func TestAnInterruptionFailsNoCheck(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for r := range Run(ctx, Options{KubeError: errors.New("none")}) {
		t.Errorf("got %+v", r)
	}
}

func TestACheckThatPanicsLeavesTheOthersReported(t *testing.T) {
	var none []finding
	fine := func(*facts) ([]finding, error) { return []finding{okf("fine")}, nil }
	direct := func(*facts) ([]finding, error) { return none[:1], nil }
	collected := func(*facts) ([]finding, error) {
		return collect([]int{1}, func(n int) ([]finding, error) { return none[:n], nil })
	}
	var grades []severity
	runChecks(t.Context(), []check{{run: direct}, {run: collected}, {run: fine}}, Options{}, func(r Result) bool {
		grades = append(grades, r.severity())
		return true
	})
	if !slices.Equal(grades, []severity{fail, fail, ok}) {
		t.Errorf("got %v", grades)
	}
}
