package cloudstack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	// maxReply is ample for 10,000 VMs of some 3 kB each.
	maxReply = 128 << 20
	// maxValue bounds what is held in memory at once: one VM, or one other value.
	maxValue = 8 << 20
	// maxItems bounds what is kept of a reply, however small its items are.
	maxItems = 100_000
	// maxErrorText bounds the work of scrubbing. What is shown is far shorter.
	maxErrorText = 64 << 10
)

var (
	errTooLarge  = fmt.Errorf("the reply is over a limit: %d MiB, %d items, or %d MiB for one value", maxReply>>20, maxItems, maxValue>>20)
	errForeign   = errors.New("the reply is not CloudStack's JSON")
	errNotACount = errors.New("a count is not a whole number")
)

// decoder walks a reply as it arrives, so that only the fields in use are kept.
type decoder struct {
	json  *json.Decoder
	body  io.Reader
	read  int64
	items int
}

// Read feeds the JSON decoder, within the limits.
func (d *decoder) Read(p []byte) (int, error) {
	if d.read > maxReply || d.read-d.json.InputOffset() > maxValue {
		return 0, errTooLarge
	}
	n, err := d.body.Read(p)
	d.read += int64(n)
	// CloudStack undoes the \u escapes in its JSON, which leaves the control
	// characters of a failed command's output bare, and the JSON invalid.
	for i, b := range p[:n] {
		if b < ' ' {
			p[i] = ' '
		}
	}
	return n, err
}

// decodeReply reads one envelope, which holds either a result or a refusal.
func decodeReply(body io.Reader, command string, into reply) (*refusal, error) {
	d := &decoder{body: body}
	d.json = json.NewDecoder(d)
	var (
		envelope string
		code     number
		text     string
	)
	err := d.object(func(key string) error {
		if envelope != "" || (key != "errorresponse" && !strings.EqualFold(key, command+"response")) {
			return d.skip()
		}
		envelope = key
		return d.object(func(key string) error {
			switch key {
			case "errorcode":
				return d.value(&code)
			case "errortext":
				return d.value(&text)
			default:
				return into.field(d, key)
			}
		})
	})
	_, syntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case envelope == "" && (err == nil || syntax || d.read == 0 && errors.Is(err, io.EOF)):
		return nil, errForeign
	case err != nil:
		return nil, err
	}
	// Reading to the end also lets the connection be used again.
	if _, err := d.json.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it does not end with its envelope")
	}
	switch {
	case code.set:
		return &refusal{code: code.n, text: cut(text, maxErrorText)}, nil
	case envelope == "errorresponse" || text != "":
		return nil, errors.New("it is an error with no code")
	default:
		return nil, into.check()
	}
}

// object calls field for each key. field must consume the key's value.
func (d *decoder) object(field func(key string) error) error {
	token, err := d.json.Token()
	if err != nil {
		return err
	}
	if token != json.Delim('{') {
		return errForeign
	}
	return d.fields(field)
}

// fields reads the rest of an object whose opening brace has been read.
func (d *decoder) fields(field func(key string) error) error {
	for d.json.More() {
		token, err := d.json.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if err := field(key); err != nil {
			return err
		}
	}
	_, err := d.json.Token()
	return err
}

// array calls element for each element, which it must consume. A null has none.
func (d *decoder) array(element func() error) error {
	token, err := d.json.Token()
	if err != nil || token == nil {
		return err
	}
	if token != json.Delim('[') {
		return errForeign
	}
	for d.json.More() {
		if d.items++; d.items > maxItems {
			return errTooLarge
		}
		if err := element(); err != nil {
			return err
		}
	}
	_, err = d.json.Token()
	return err
}

func (d *decoder) value(into any) error { return d.json.Decode(into) }

func (d *decoder) skip() error { return d.value(new(ignored)) }

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

// scalar returns a JSON number or boolean without the quotes that CloudStack
// puts around some of them, and "" for null.
func scalar(data []byte) string {
	if string(data) == "null" {
		return ""
	}
	return string(bytes.Trim(data, `" `))
}

// number is a count. One that cannot be read fails the reply: a size taken for
// 0 would shrink the cluster.
type number struct {
	n   int
	set bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	s := scalar(data)
	if s == "" {
		return nil
	}
	parsed, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return errNotACount
	}
	*n = number{n: int(parsed), set: true}
	return nil
}

// flag is a boolean. One that cannot be read fails the reply: an etcd VM might
// pass for a worker.
type flag struct{ on, set bool }

func (f *flag) UnmarshalJSON(data []byte) error {
	s := scalar(data)
	if s == "" {
		return nil
	}
	on, err := strconv.ParseBool(s)
	if err != nil {
		return errors.New("a flag is neither true nor false")
	}
	*f = flag{on: on, set: true}
	return nil
}

// name is an id, a name or a state. These end up in logs and Events.
type name string

func (n name) String() string { return cut(printable(string(n)), maxName) }
