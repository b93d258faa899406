package sim

import (
	"encoding/json"
	"strconv"
	"time"
)

// timeLayout is CloudStack's, which is not RFC 3339.
const timeLayout = "2006-01-02T15:04:05-0700"

// document is JSON under construction. Listings are most of the simulator's
// cost, and appending is several times cheaper than encoding/json.
type document []byte

// key starts a member, or an array element if name is empty.
func (d *document) key(name string) {
	if n := len(*d); n > 0 && (*d)[n-1] != '{' && (*d)[n-1] != '[' {
		*d = append(*d, ',')
	}
	if name != "" {
		*d = append(append(append(*d, '"'), name...), '"', ':')
	}
}

func (d *document) open(name string, bracket byte) {
	d.key(name)
	*d = append(*d, bracket)
}

func (d *document) close(bracket byte) { *d = append(*d, bracket) }

func (d *document) raw(name, value string) {
	d.key(name)
	*d = append(*d, value...)
}

// text leaves an empty value out, as the server does a null.
func (d *document) text(name, value string) {
	if value == "" {
		return
	}
	d.key(name)
	for i := range len(value) {
		if c := value[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(value) // A string always encodes.
			*d = append(*d, quoted...)
			return
		}
	}
	*d = append(append(append(*d, '"'), value...), '"')
}

func (d *document) number(name string, value int) {
	d.key(name)
	*d = strconv.AppendInt(*d, int64(value), 10)
}

func (d *document) flag(name string, value bool) { d.raw(name, strconv.FormatBool(value)) }

func (d *document) time(name string, t time.Time) {
	d.open(name, '"')
	// The RFC 3339 layout has a fast path, and differs only in its final Z.
	*d = t.UTC().AppendFormat(*d, time.RFC3339)
	*d = append((*d)[:len(*d)-1], `+0000"`...)
}
