package cloudstack

import (
	"net/url"
	"testing"
	"time"
)

func TestTheSignatureIsTheOneJavaComputes(t *testing.T) {
	// From openssl dgst -sha1 -hmac, over this string on one line:
	//   apikey=api%2bkey%2ffor%7etests&command=scalekubernetescluster
	//   &expires=2030-01-02t03%3a04%3a05%2b0000&name=a%20b*%7e%c3%a9
	//   &nodeofferings[0].node=control&response=json&signatureversion=3
	const want = "T4ELJEsa/l6C4Yda1etQfzXUR/Q="
	params := []param{{"nodeofferings[0].node", "control"}, {"name", "a b*~é"}}
	body, _ := sign(testSettings, scaleCluster, params, growth().Expires.In(time.FixedZone("", 7200)))
	form, err := url.ParseQuery(body)
	if err != nil {
		t.Fatal(err)
	}
	if form.Get("signature") != want || form.Get("name") != "a b*~é" || form.Get("nodeofferings[0].node") != "control" {
		t.Errorf("got %v, want signature %s and the parameters unchanged", form, want)
	}
}
