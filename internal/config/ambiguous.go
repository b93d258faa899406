package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unknown keys are passed over, since the file is shared. This file finds the
// lines that only look like one.

// controllerKeys are the cloud controller's, as alphanumerics gives them.
var controllerKeys = []string{"zone", "region", "version"}

// valueEnd matches what no setting looks like: base64's padding, and a port.
var valueEnd = regexp.MustCompile(`=$|:\d`)

// mayContinue says that a line may be the rest of an unquoted value, which an
// editor or a mail program wrapped.
func (l line) mayContinue(before line) bool {
	k, _ := keyNamed(before.name)
	first, _ := utf8.DecodeRuneInString(before.value)
	// A value with a space in it has ended, before its comment.
	if k != apiURL && k != apiKey && k != secretKey || closingQuote[first] != 0 || strings.ContainsFunc(before.value, unicode.IsSpace) {
		return false
	}
	words := strings.Fields(l.text)
	name := alphanumerics(l.name)
	if _, ours := keyNamed(name); ours || slices.Contains(controllerKeys, name) || l.separator == "" || len(words) > 1 && !isComment(words[1]) {
		return false
	}
	otherStyle := l.number == before.number+1 && l.separator != before.separator
	return valueEnd.MatchString(words[0]) || otherStyle && !isComment(l.text)
}

// enclosure is an unknown key that later lines may belong to, as they would in
// another dialect of INI or in YAML. The zero value is none.
type enclosure struct{ line }

func (e enclosure) holds(l line) bool {
	switch {
	case e.number == 0:
		return false
	case strings.Count(e.value, `"`)%2 == 1:
		return true
	case strings.HasSuffix(e.value, `\`):
		return l.number == e.number+1
	default:
		return slices.Contains([]string{"", "|", ">"}, e.value) && l.indent > e.indent
	}
}

// keyName allows no other mark, which may start a comment in another language, or negate.
var keyName = regexp.MustCompile(`^[[:alnum:]]+([\p{Pd}\p{Zs}\p{Cf}_.]+[[:alnum:]]+)*$`)
