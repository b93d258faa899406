package bench

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

type clock string

const (
	realTime    clock = "real"
	virtualTime clock = "virtual"
)

// goal is a row of the main table. Only its own section writes to it.
type goal struct {
	measure, target string
	clock           clock
	inTree, ours    string
	// verdict is empty unless the goal's section has run.
	verdict verdict
}

type verdict string

const (
	goalMet    verdict = "met"
	goalMissed verdict = "MISSED"
)

var goals []*goal

func newGoal(measure string, c clock, target string) *goal {
	g := &goal{measure: measure, clock: c, target: target}
	goals = append(goals, g)
	return g
}

func (g *goal) judge(met bool, format string, args ...any) {
	g.ours, g.verdict = fmt.Sprintf(format, args...), goalMet
	if !met {
		g.verdict = goalMissed
	}
}

// record notes one side's figure. Only ours is held to the goal.
func (g *goal) record(s side, met bool, format string, args ...any) {
	if s == inTree {
		g.inTree = fmt.Sprintf(format, args...)
		return
	}
	g.judge(met, format, args...)
}

// shortfall names the goals that were missed. A run that measured nothing has met none.
func shortfall() error {
	var missed []error
	measured := len(details) > 0
	for _, g := range goals {
		measured = measured || g.verdict != ""
		if g.verdict == goalMissed {
			missed = append(missed, fmt.Errorf("missed: %s: %s, and the goal is %s", g.measure, g.ours, g.target))
		}
	}
	if !measured {
		return errors.New("nothing was measured: SECTIONS must match a test of test/bench that can run here")
	}
	return errors.Join(missed...)
}

type table struct {
	title string
	rows  [][]string
}

// details are the tables that follow the goals. Only sections that run alone add one.
var details []*table

func newTable(title string, header ...string) *table {
	t := &table{title: title, rows: [][]string{header}}
	details = append(details, t)
	return t
}

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t.rows = append(t.rows, row)
}

func printReport(w io.Writer) {
	summary := &table{title: "Goals", rows: [][]string{{"Measure", "Time", "In-tree", "cks-autoscaler", "Goal", ""}}}
	for _, g := range goals {
		if g.verdict != "" {
			summary.add(g.measure, g.clock, cmp.Or(g.inTree, "–"), g.ours, g.target, g.verdict)
		}
	}
	for _, t := range append([]*table{summary}, details...) {
		if len(t.rows) > 1 {
			t.print(w)
		}
	}
}

// print writes Markdown whose columns also line up in a terminal.
func (t *table) print(w io.Writer) {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	fmt.Fprintf(w, "%s\n\n", t.title)
	for n, row := range t.rows {
		for i, cell := range row {
			fmt.Fprintf(w, "| %-*s ", widths[i], cell)
		}
		fmt.Fprintln(w, "|")
		if n == 0 {
			for _, width := range widths {
				fmt.Fprint(w, "|", strings.Repeat("-", width+2))
			}
			fmt.Fprintln(w, "|")
		}
	}
	fmt.Fprintln(w)
}

// span writes a duration with about as many digits as a measurement deserves.
func span(d time.Duration) string {
	switch size := d.Abs(); {
	case size < time.Microsecond:
		return fmt.Sprintf("%d ns", d.Nanoseconds())
	case size < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case size < 10*time.Millisecond:
		return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
	case size < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case size < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

func kib(bytes int64) string { return fmt.Sprintf("%.0f KiB", float64(bytes)/(1<<10)) }
func mib(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
