// Package api makes any CloudStack call, for the tests that set a server up or
// break it on purpose. It shares no code with the product's client.
package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Params are a call's parameters, with names in lower case.
type Params map[string]string

// Client calls one server as one user.
type Client struct {
	URL, APIKey, SecretKey string
	// Transport defaults to net/http's.
	Transport http.RoundTripper
	// Project, if set, is added to every listing.
	Project string
}

// Error is CloudStack's own word that a call or its job failed.
type Error struct {
	Command string `json:"-"`
	Code    int    `json:"errorcode"`
	Text    string `json:"errortext"`
	// InJob says that the call was taken, and its job failed.
	InJob bool `json:"-"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%d)", e.Command, e.Text, e.Code) }

// from fills in the code and the text.
func (e Error) from(raw json.RawMessage) error {
	if err := json.Unmarshal(raw, &e); err != nil {
		return fmt.Errorf("%s failed: %w", e.Command, err)
	}
	return &e
}

// Reply is the inside of a reply's envelope, or a job's result.
type Reply map[string]json.RawMessage

// Call makes one call, and does not wait for a job that it starts.
func (c Client) Call(ctx context.Context, command string, params Params) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, strings.NewReader(c.sign(command, params)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := (&http.Client{Transport: c.Transport}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	defer response.Body.Close()
	var envelope map[string]json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&envelope); err != nil || len(envelope) != 1 {
		return nil, fmt.Errorf("%s: the answer, %s, is not CloudStack's", command, response.Status)
	}
	inside := slices.Collect(maps.Values(envelope))[0]
	if response.StatusCode != http.StatusOK {
		return nil, Error{Command: command}.from(inside)
	}
	var reply Reply
	err = json.Unmarshal(inside, &reply)
	return reply, err
}

var asJava = strings.NewReplacer("+", "%20", "%2A", "*", "~", "%7E")

func (c Client) sign(command string, params Params) string {
	form := url.Values{
		"command": {command}, "apikey": {c.APIKey}, "response": {"json"},
		"signatureversion": {"3"}, "expires": {time.Now().Add(10 * time.Minute).UTC().Format("2006-01-02T15:04:05-0700")},
	}
	for name, value := range params {
		form.Set(name, value)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(form)) {
		pairs = append(pairs, name+"="+asJava.Replace(url.QueryEscape(form.Get(name))))
	}
	mac := hmac.New(sha1.New, []byte(c.SecretKey))
	mac.Write([]byte(strings.ToLower(strings.Join(pairs, "&"))))
	form.Set("signature", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return form.Encode()
}

// Text returns a field that is a string, or "".
func (r Reply) Text(field string) (text string) {
	_ = json.Unmarshal(r[field], &text) // Absent, or no string.
	return text
}

// Decode reads the reply's one object or array, whose key differs by command.
// CloudStack leaves an empty array out.
func Decode[T any](r Reply) (value T, err error) {
	for _, raw := range r {
		if raw[0] == '{' || raw[0] == '[' {
			err = json.Unmarshal(raw, &value)
			break
		}
	}
	return value, err
}

// List returns the first page of a listing.
func List[T any](ctx context.Context, c Client, command string, params Params) ([]T, error) {
	scoped := Params{}
	if c.Project != "" {
		scoped["projectid"] = c.Project
	}
	maps.Copy(scoped, params)
	reply, err := c.Call(ctx, command, scoped)
	if err != nil {
		return nil, err
	}
	return Decode[[]T](reply)
}

// First returns a listing's first item, and fails if it has none.
func First[T any](ctx context.Context, c Client, command string, params Params) (item T, err error) {
	items, err := List[T](ctx, c, command, params)
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, fmt.Errorf("%s lists nothing for %v", command, params)
	}
	return items[0], nil
}
