// Package terminal lays out text for people: it wraps, colours, and disarms
// what came from a remote API.
package terminal

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

const (
	defaultWidth = 80
	minWidth     = 40
	maxWidth     = 120
)

// Screen describes where output goes.
type Screen struct {
	Width int
	// Height is zero unless the output is a terminal that can be redrawn.
	Height int
	Colour bool
}

// Detect describes w. Anything but a terminal gets 80 plain columns.
func Detect(w io.Writer) Screen {
	plain := Screen{Width: defaultWidth}
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return plain
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return plain
	}
	// kubectl exec may start the command before it has sent the window's size.
	if width == 0 {
		width = defaultWidth
	}
	return Screen{Width: min(max(width, minWidth), maxWidth), Height: height, Colour: os.Getenv("NO_COLOR") == ""}
}

// Style is a way of painting text.
type Style string

// The styles, as ANSI codes.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint styles text if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Clean makes text one line of at most limit printable characters, so that it
// can neither drive the terminal nor pass for a line of ours.
func Clean(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return string(runes)
}

// Wrap breaks text at spaces into lines of at most width characters. A longer
// word stays whole, since it is most likely a name to copy, and so does a
// command in backquotes.
func Wrap(text string, width int) []string {
	return Fill(word.FindAllString(text, -1), width)
}

var word = regexp.MustCompile("(?:`[^`]*`|\\S)+")

// Fill is Wrap for words that may themselves hold spaces.
func Fill(words []string, width int) []string {
	var lines []string
	for _, w := range words {
		last := len(lines) - 1
		if last >= 0 && utf8.RuneCountInString(lines[last])+1+utf8.RuneCountInString(w) <= width {
			lines[last] += " " + w
		} else {
			lines = append(lines, w)
		}
	}
	return lines
}

// Age gives a duration in its two largest units at most.
func Age(d time.Duration) string {
	seconds := int(max(d, 0).Round(time.Second).Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 10*60 && seconds%60 != 0:
		return fmt.Sprintf("%dm%ds", seconds/60, seconds%60)
	case seconds < 2*3600:
		return fmt.Sprintf("%dm", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%dh", seconds/3600)
	default:
		return fmt.Sprintf("%dd", seconds/(24*3600))
	}
}
