package cloudstack

import (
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
		got := strings.ToLower(wantKind(t, c.Scale(t.Context(), growth()), BadParameter).Error())
		for _, secret := range []string{"tests", "secret=", strings.ToLower(signature), strings.ToLower(escape(signature))} {
			if strings.Contains(got, secret) {
				t.Errorf("%s: %q shows in %q", name, secret, got)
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
