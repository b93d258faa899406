// Package cloudstack is a client for the few CloudStack calls that scaling a
// Kubernetes cluster needs. It uses the standard library only.
package cloudstack

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

const (
	defaultReadAttempts = 4
	// CloudStack runs several queries for each VM of a cluster it lists.
	defaultTimeout = time.Minute
)

// Settings say where CloudStack is and who calls it. Printing or logging them
// leaves the keys out.
type Settings struct {
	URL        string
	APIKey     string `json:"-"`
	SecretKey  string `json:"-"`
	ProjectID  string
	SkipVerify bool
	// CABundle holds PEM certificates to trust besides the system's.
	CABundle []byte `json:"-"`
}

// Format prints the settings without their keys, whatever the verb.
func (s Settings) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprint(f, s.LogValue())
}

// LogValue logs the settings without their keys.
func (s Settings) LogValue() slog.Value {
	return slog.GroupValue(
		slog.String("url", address(s.URL)),
		slog.String("project", s.ProjectID),
		slog.Bool("skipVerify", s.SkipVerify),
		slog.Bool("caBundle", len(s.CABundle) > 0),
	)
}

// Options tune a Client. The zero value is ready for use.
type Options struct {
	// Transport replaces the one built from the settings and the proxy variables.
	Transport http.RoundTripper
	// Observe is told of every HTTP attempt. The outcome is "ok" or a Kind's name.
	Observe func(command string, outcome string, took time.Duration)
	// ReadAttempts is how often a listing is tried; 0 means 4.
	ReadAttempts int
	// Timeout bounds one attempt; 0 means a minute.
	Timeout time.Duration
}

// Client calls one CloudStack. It is safe for concurrent use.
type Client struct {
	options  Options
	endpoint atomic.Pointer[endpoint]
	clock    clock
}

// endpoint is what Reconfigure swaps. A call keeps the one it began with.
type endpoint struct {
	settings  Settings
	transport http.RoundTripper
	// inProjects records that the cluster was last found among the caller's projects.
	inProjects atomic.Bool
	// largestPage is the server's limit on a page, once a refusal has named it.
	largestPage atomic.Int64
	quiet       quiet
}

// New returns a client. It makes no call.
func New(settings Settings, options Options) (*Client, error) {
	if options.ReadAttempts < 0 || options.Timeout < 0 {
		return nil, errors.New("the CloudStack client's attempts and timeout must not be negative")
	}
	options.ReadAttempts = cmp.Or(options.ReadAttempts, defaultReadAttempts)
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	c := &Client{options: options}
	if err := c.Reconfigure(settings); err != nil {
		return nil, err
	}
	return c, nil
}

// Reconfigure makes later calls use new settings. If it fails, the old ones stay.
func (c *Client) Reconfigure(settings Settings) error {
	u, err := url.Parse(settings.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return errors.New("the CloudStack URL must look like https://HOST/client/api, with no user name or query")
	}
	if settings.APIKey == "" || settings.SecretKey == "" {
		return errors.New("calling CloudStack needs both an API key and a secret key")
	}
	transport := c.options.Transport
	if transport == nil {
		if transport, err = newTransport(settings); err != nil {
			return err
		}
	}
	old := c.endpoint.Swap(&endpoint{settings: settings, transport: transport})
	if old != nil && c.options.Transport == nil {
		(&http.Client{Transport: old.transport}).CloseIdleConnections()
	}
	return nil
}

func newTransport(settings Settings) (*http.Transport, error) {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: settings.SkipVerify,
	}
	if len(settings.CABundle) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(settings.CABundle) {
			return nil, errors.New("the CloudStack CA bundle holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 10 * time.Second,
		// Below the 30 s after which CloudStack's Jetty drops an idle connection:
		// a scale call sent into a closing one would have an unknown outcome.
		IdleConnTimeout:        20 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}, nil
}
