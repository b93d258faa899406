package cloudstack

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

func at(server *httptest.Server) Settings {
	settings := testSettings
	settings.URL = server.URL + "/client/api"
	return settings
}

func TestSettingsNeverPrintTheirKeys(t *testing.T) {
	var out bytes.Buffer
	holder := struct{ Settings Settings }{testSettings}
	for _, value := range []any{testSettings, &testSettings, holder, mustNew(t, testSettings, Options{})} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%q"} {
			fmt.Fprintf(&out, verb, value)
		}
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
	}
	if got := out.String(); strings.Contains(got, "Tests") || !strings.Contains(got, testSettings.URL) {
		t.Errorf("want the URL and no key in %s", got)
	}
}

func TestReconfigureSwapsGoodSettingsAndRefusesBadOnes(t *testing.T) {
	c, s := scripted(t, found)
	if err := c.Reconfigure(Settings{URL: testSettings.URL, APIKey: "second", SecretKey: "s"}); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []Settings{
		{URL: "cloud.test", APIKey: "third", SecretKey: "s"},
		{URL: "https://me:hunter2@cloud.test", APIKey: "third", SecretKey: "s"},
		{URL: testSettings.URL, APIKey: "third"},
	} {
		if err := c.Reconfigure(bad); err == nil || strings.Contains(fmt.Sprint(err, bad), "hunter2") {
			t.Errorf("Reconfigure(%v) = %v, want an error and no password", bad, err)
		}
	}
	if _, err := c.Cluster(t.Context(), clusterID); err != nil || s.sent("apikey")[0] != "second" {
		t.Errorf("got %v with key %v, want the second key", err, s.sent("apikey"))
	}
}

func TestTLSIsVerifiedUnlessTurnedOff(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, found.body)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	c := mustNew(t, at(server), Options{})
	_, err := c.Cluster(t.Context(), clusterID)
	wantKind(t, err, Unreachable)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
		t.Errorf("got %v, want the TLS fault as its cause", err)
	}

	trusting, skipping, garbled := at(server), at(server), at(server)
	trusting.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	skipping.SkipVerify = true
	garbled.CABundle = []byte("not PEM")
	for _, settings := range []Settings{trusting, skipping} {
		if err := c.Reconfigure(settings); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Cluster(t.Context(), clusterID); err != nil {
			t.Errorf("with %v: %v", settings, err)
		}
	}
	if c.Reconfigure(garbled) == nil {
		t.Error("a bundle without a certificate was accepted")
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("the redirect was followed")
		}
		http.Redirect(w, r, "/elsewhere?token=hunter2", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	c := mustNew(t, at(server), Options{})
	_, err := c.Cluster(t.Context(), clusterID)
	if text := wantKind(t, err, Unreachable).Text; !strings.Contains(text, "/elsewhere") || strings.Contains(text, "hunter2") {
		t.Errorf("got %q, want the target without its query", text)
	}
	wantKind(t, c.Scale(t.Context(), growth()), UnknownOutcome)
}

func TestAScaleCallIsNotReplayedWhenAReusedConnectionDrops(t *testing.T) {
	var scales atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.RawQuery != "" {
			t.Errorf("got %s %s, want a form POST", r.Method, r.URL)
		}
		if r.PostFormValue("command") == scaleCluster {
			scales.Add(1)
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, found.body)
	}))
	defer server.Close()
	c := mustNew(t, at(server), Options{})
	if _, err := c.Cluster(t.Context(), clusterID); err != nil {
		t.Fatal(err)
	}
	if wantKind(t, c.Scale(t.Context(), growth()), UnknownOutcome); scales.Load() != 1 {
		t.Errorf("the server saw %d scale calls, want 1", scales.Load())
	}
}

func TestTheProxyVariablesAreHonoured(t *testing.T) {
	// net/http reads them once, so the client runs in a process of its own.
	const child = "CKS_TEST_BEHIND_PROXY"
	settings := testSettings
	settings.URL = "http://cloudstack.invalid/client/api"
	if os.Getenv(child) != "" {
		if _, err := mustNew(t, settings, Options{ReadAttempts: 1}).Cluster(t.Context(), clusterID); err != nil {
			t.Fatal(err)
		}
		return
	}
	var asked atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.RequestURI)
		_, _ = io.WriteString(w, found.body)
	}))
	defer proxy.Close()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{child + "=1", "HTTP_PROXY=" + proxy.URL}
	if out, err := cmd.CombinedOutput(); err != nil || asked.Load() != settings.URL {
		t.Errorf("the proxy was asked for %v, want %s: %v\n%s", asked.Load(), settings.URL, err, out)
	}
}
