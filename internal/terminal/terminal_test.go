package terminal

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestCleanLeavesOneBoundedPrintableLine(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Jb":         "a [2Jb",
		"a\r\n  ok\tb":      "a ok b",
		"a\u009b1m\u202eb":  "a 1m b",
		"ääääääääääääääääa": "ääääääää...",
	} {
		if got := Clean(text, 8); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWrapKeepsLongWordsWhole(t *testing.T) {
	want := []string{"äb cd", "e", "fghijkl", "m"}
	if diff := cmp.Diff(want, Wrap("äb cd e fghijkl m", 5)); diff != "" {
		t.Error(diff)
	}
}

func TestWrapKeepsACommandOnOneLine(t *testing.T) {
	want := []string{"run", "(`a b c`),", "it`s", "done"}
	if diff := cmp.Diff(want, Wrap("run (`a b c`), it`s done", 5)); diff != "" {
		t.Error(diff)
	}
}

func TestAgeIsShortAndNeverNegative(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 59 * time.Second: "59s", time.Minute: "1m", 95 * time.Second: "1m35s",
		61*time.Minute + time.Second: "61m", 5 * time.Hour: "5h", 72 * time.Hour: "3d",
	} {
		if got := Age(d); got != want {
			t.Errorf("Age(%s) = %q, want %q", d, got, want)
		}
	}
}

func TestAFileGetsEightyPlainColumns(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if got := Detect(file); got != (Screen{Width: 80}) {
		t.Errorf("got %+v", got)
	}
}
