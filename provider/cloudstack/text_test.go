package cloudstack

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEchoedCredentialsAreHidden(t *testing.T) {
	body, signature := sign(testSettings, scaleCluster, []param{{"id", clusterID}, {"customjobid", jobID}, {"size", "3"}}, growth().Expires)
	for name, echo := range map[string]string{
		"the form":            body,
		"the signed string":   strings.ToLower(body),
		"bare values":         testSettings.APIKey + " " + testSettings.SecretKey + " " + signature,
		"a key with a break":  testSettings.APIKey[:6] + "\u200b" + testSettings.APIKey[6:],
		"a key at the cut":    strings.Repeat(".", maxText-12) + testSettings.SecretKey,
		"another call's keys": `{"apiKey":"AnotherKeyForTests0000","signature":"AnotherKeyForTests+/0="}`,
	} {
		c, _ := scripted(t, refuse(scaleCluster, 431, echo))
		got := strings.ToLower(wantKind(t, c.Scale(t.Context(), growth()), BadParameter).Text)
		for _, secret := range []string{"tests", "secret=", strings.ToLower(signature), strings.ToLower(escape(signature))} {
			if strings.Contains(got, secret) {
				t.Errorf("%s: %q shows in %q", name, secret, got)
			}
		}
	}
}

// Each server here echoes the request in a way that a different error quotes.
func TestNoKindOfReplyBringsACredentialIntoAnErrorOrALog(t *testing.T) {
	_, signature := sign(testSettings, scaleCluster, []param{{"id", clusterID}, {"customjobid", jobID}, {"size", "3"}}, growth().Expires)
	for name, raw := range map[string]string{
		"not HTTP":      "ECHO\r\n\r\n",
		"a bad status":  "HTTP/1.1 ECHO\r\n\r\n",
		"a bad header":  "HTTP/1.1 200 OK\r\nECHO\r\n\r\n",
		"a bad length":  "HTTP/1.1 200 OK\r\nContent-Length: ECHO\r\n\r\n",
		"a redirect":    "HTTP/1.1 302 Found\r\nLocation: /login/ECHO?ECHO#ECHO\r\n\r\n",
		"an error page": "HTTP/1.1 500 ECHO\r\nX-Description: ECHO\r\n\r\n<p>ECHO</p>",
		"a job id":      "HTTP/1.1 200 OK\r\n\r\n" + result(scaleCluster, `{"jobid":"ECHO"}`).body,
		"a count":       "HTTP/1.1 200 OK\r\n\r\n" + result(scaleCluster, `{"errorcode":"ECHO"}`).body,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			form, _ := io.ReadAll(r.Body)
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			_, _ = io.WriteString(conn, strings.ReplaceAll(raw, "ECHO", string(form)))
		}))
		t.Cleanup(server.Close)
		err := mustNew(t, at(server), Options{}).Scale(t.Context(), growth())
		wantKind(t, err, UnknownOutcome)

		var out strings.Builder
		fmt.Fprintf(&out, "%v %+v %#v\n", err, err, err)
		slog.New(slog.NewJSONHandler(&out, nil)).Error("", "error", err)
		slog.New(slog.NewTextHandler(&out, nil)).Error("", "error", err)
		for _, secret := range []string{"Tests", signature[:8], escape(signature)[:8]} {
			if strings.Contains(out.String(), secret) {
				t.Errorf("%s: %q shows in\n%s", name, secret, &out)
			}
		}
	}
}

func TestServerTextBecomesOneBoundedLine(t *testing.T) {
	if got, want := scrub("a\r\nb\x1b[2J\u202ec\x00\xff"), "a  b[2Jc\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := scrub(strings.Repeat("é", 5000)); len(got) > maxText || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, valid %v", len(got), utf8.ValidString(got))
	}
	const ordinary = "unable to verify user credentials and/or request signature"
	if got := scrub(ordinary, "key", "s"); got != ordinary {
		t.Errorf("got %q, want it unchanged", got)
	}
}
