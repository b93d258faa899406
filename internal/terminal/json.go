package terminal

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// EscapeJSON returns a writer of JSON that spells every unprintable character as
// \uXXXX. Go's encoders escape only those of ASCII, and leave others that a
// terminal obeys, such as U+009B and U+202E. Each Write must hold whole
// characters, as those of the encoders do.
func EscapeJSON(w io.Writer) io.Writer { return jsonEscaper{w} }

type jsonEscaper struct{ out io.Writer }

func (e jsonEscaper) Write(document []byte) (int, error) {
	escaped := make([]byte, 0, len(document))
	for _, r := range string(document) {
		// What is below a space is the document's own layout.
		if r < ' ' || unicode.IsPrint(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := e.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(document), nil
}
