package cloudstack

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"slices"
	"strings"
	"time"
)

// param is one request parameter. Its name must be in lower case: the server
// sorts names first and folds their case afterwards.
type param struct{ name, value string }

// sign returns the form body of a request, and its signature.
func sign(settings Settings, command string, params []param, expires time.Time) (body, signature string) {
	all := append([]param{
		{"apikey", settings.APIKey},
		{"command", command},
		{"expires", expires.UTC().Format("2006-01-02T15:04:05-0700")},
		{"response", "json"},
		{"signatureversion", "3"},
	}, params...)
	slices.SortFunc(all, func(a, b param) int { return strings.Compare(a.name, b.name) })

	// The server signs names as they are, brackets included.
	var signed, form []byte
	for _, p := range all {
		value := escape(p.value)
		signed = append(signed, p.name+"="+value+"&"...)
		form = append(form, escape(p.name)+"="+value+"&"...)
	}
	mac := hmac.New(sha1.New, []byte(settings.SecretKey))
	mac.Write([]byte(strings.ToLower(string(signed[:len(signed)-1]))))
	signature = base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return string(form) + "signature=" + escape(signature), signature
}

// escape encodes as the server does before it verifies: Java's URLEncoder with
// %20 for a space. url.QueryEscape differs on space, '*' and '~'.
func escape(s string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, 64)
	for _, b := range []byte(s) {
		switch {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9', b == '.', b == '-', b == '_', b == '*':
			out = append(out, b)
		default:
			out = append(out, '%', hex[b>>4], hex[b&0xf])
		}
	}
	return string(out)
}
