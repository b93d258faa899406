package externalgrpc_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc"
	"github.com/cks-autoscaler/cks-autoscaler/externalgrpc/protos"
)

func TestOnlyAClientWithAValidCertificateGetsThrough(t *testing.T) {
	ca, other := newAuthority(), newAuthority()
	for name, creds := range map[string]credentials.TransportCredentials{
		"plaintext":              insecure.NewCredentials(),
		"no certificate":         clientOf(ca, identity{}),
		"an expired certificate": clientOf(ca, ca.issue(x509.ExtKeyUsageClientAuth, -time.Hour)),
		"another CA":             clientOf(ca, other.client()),
		"a server's certificate": clientOf(ca, ca.server()),
	} {
		t.Run(name, func(t *testing.T) {
			b := newBackend()
			server := serve(t, b, newVolume(t, secretOf(ca.server(), ca)).options())
			for range 2 {
				wantStatus(t, growOnce(t, server, creds), codes.Unavailable, "")
			}
			equal(t, "changes", 0, len(b.changed()))
			wantStatus(t, growOnce(t, server, clientOf(ca, ca.client())), codes.OK, "")

			// A stop waits for the handshakes, and so for their reports.
			if err := server.stop(); err != nil {
				t.Fatal(err)
			}
			equal(t, "reports", 1, strings.Count(server.log.String(), "TLS handshake failed"))
		})
	}
}

func TestMutualTLSMayListenOffLoopback(t *testing.T) {
	ca := newAuthority()
	opts := newVolume(t, secretOf(ca.server(), ca)).options()
	opts.Address = ":0"
	server := serve(t, newBackend(), opts)
	server.address = fmt.Sprint("127.0.0.1:", netip.MustParseAddrPort(server.address).Port())
	wantStatus(t, growOnce(t, server, clientOf(ca, ca.client())), codes.OK, "")
}

func TestRotationReplacesAllThreeFilesAndKeepsOpenConnections(t *testing.T) {
	old, renewed := newAuthority(), newAuthority()
	volume := newVolume(t, secretOf(old.server(), old))
	server := serve(t, newBackend(), volume.options())
	open := protos.NewCloudProviderClient(server.dial(t, clientOf(old, old.client())))
	wantStatus(t, grow(t.Context(), open), codes.OK, "")

	volume.swap(secretOf(renewed.server(), renewed))
	wantStatus(t, growOnce(t, server, clientOf(renewed, renewed.client())), codes.OK, "")
	wantStatus(t, growOnce(t, server, clientOf(renewed, old.client())), codes.Unavailable, "")
	wantStatus(t, grow(t.Context(), open), codes.OK, "")
	equal(t, "reloads", 1, strings.Count(server.log.String(), "reloaded the TLS files"))
}

// brokenSecrets maps the words that must be in the complaint to a secret.
func brokenSecrets(ca identity) map[string]secret {
	with := func(name, content string) secret {
		s := secretOf(ca.server(), ca)
		s[name] = content
		return s
	}
	missing := secretOf(ca.server(), ca)
	delete(missing, "tls.key")
	return map[string]secret{
		"tls.crt with key":                with("tls.crt", "not PEM"),
		"does not match":                  with("tls.key", ca.server().keyPEM()),
		"ca.crt holds no PEM certificate": with("ca.crt", ""),
		"ca.crt is over 1 MiB":            with("ca.crt", ca.certPEM()+strings.Repeat("\n", 1<<20)),
		"tls.crt expired":                 secretOf(ca.issue(x509.ExtKeyUsageServerAuth, -time.Hour), ca),
		"tls.key: no such file":           missing,
	}
}

func TestABrokenRotationKeepsTheOldFilesAndSaysSoOnce(t *testing.T) {
	old, renewed := newAuthority(), newAuthority()
	for words, broken := range brokenSecrets(renewed) {
		t.Run(words, func(t *testing.T) {
			volume := newVolume(t, secretOf(old.server(), old))
			server := serve(t, newBackend(), volume.options())

			volume.swap(broken)
			for range 2 {
				wantStatus(t, growOnce(t, server, clientOf(old, old.client())), codes.OK, "")
			}
			log := server.log.String()
			if strings.Count(log, "keeping the previous TLS files") != 1 || !strings.Contains(log, words) {
				t.Errorf("want one warning with %q, got:\n%s", words, log)
			}

			volume.swap(secretOf(renewed.server(), renewed))
			wantStatus(t, growOnce(t, server, clientOf(renewed, renewed.client())), codes.OK, "")
		})
	}
}

func TestBrokenFilesAreRefusedAtTheStart(t *testing.T) {
	for words, broken := range brokenSecrets(newAuthority()) {
		wantListenError(t, newVolume(t, broken).options(), words)
	}
}

func TestTLSNeedsAllThreeFiles(t *testing.T) {
	ca := newAuthority()
	all := newVolume(t, secretOf(ca.server(), ca)).options()
	for _, opts := range []externalgrpc.Options{
		{Address: all.Address, CertFile: all.CertFile, KeyFile: all.KeyFile},
		{Address: all.Address, CertFile: all.CertFile, ClientCAFile: all.ClientCAFile},
		{Address: all.Address, ClientCAFile: all.ClientCAFile},
	} {
		wantListenError(t, opts, "always mutual")
	}
}

func growOnce(t *testing.T, server running, creds credentials.TransportCredentials) error {
	t.Helper()
	conn := server.dial(t, creds)
	defer conn.Close()
	return grow(t.Context(), protos.NewCloudProviderClient(conn))
}

func clientOf(trusted, self identity) credentials.TransportCredentials {
	roots := x509.NewCertPool()
	roots.AddCert(trusted.cert)
	return credentials.NewTLS(&tls.Config{
		RootCAs: roots,
		// Given as Certificates, one that the server would not like is never sent.
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			if self.cert == nil {
				return &tls.Certificate{}, nil
			}
			return &tls.Certificate{Certificate: [][]byte{self.cert.Raw}, PrivateKey: self.key}, nil
		},
	})
}

type identity struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newAuthority() identity {
	return identity{}.sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "test CA"},
		NotAfter:              time.Now().Add(24 * time.Hour),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	})
}

func (i identity) server() identity { return i.issue(x509.ExtKeyUsageServerAuth, time.Hour) }
func (i identity) client() identity { return i.issue(x509.ExtKeyUsageClientAuth, time.Hour) }

func (i identity) issue(usage x509.ExtKeyUsage, life time.Duration) identity {
	return i.sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "test"},
		NotAfter:    time.Now().Add(life),
		ExtKeyUsage: []x509.ExtKeyUsage{usage},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	})
}

// sign makes a self-signed certificate if i is the zero value.
func (i identity) sign(template *x509.Certificate) identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	if i.cert == nil {
		i = identity{template, key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, i.cert, key.Public(), i.key))
	return identity{must(x509.ParseCertificate(der)), key}
}

func (i identity) certPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.cert.Raw}))
}

func (i identity) keyPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(i.key))}))
}

type secret map[string]string

func secretOf(server, clientCA identity) secret {
	return secret{"tls.crt": server.certPEM(), "tls.key": server.keyPEM(), "ca.crt": clientCA.certPEM()}
}

// volume lays a secret out as the kubelet does: each name links through
// ..data, and an update renames a new link over that one.
type volume struct {
	t   *testing.T
	dir string
}

func newVolume(t *testing.T, s secret) volume {
	t.Helper()
	v := volume{t, t.TempDir()}
	for _, name := range []string{"tls.crt", "tls.key", "ca.crt"} {
		v.check(os.Symlink(filepath.Join("..data", name), v.path(name)))
	}
	v.swap(s)
	return v
}

func (v volume) swap(s secret) {
	version := must(os.MkdirTemp(v.dir, "..version"))
	for name, content := range s {
		v.check(os.WriteFile(filepath.Join(version, name), []byte(content), 0o600))
	}
	v.check(os.Symlink(filepath.Base(version), v.path("..data_tmp")))
	v.check(os.Rename(v.path("..data_tmp"), v.path("..data")))
}

func (v volume) options() externalgrpc.Options {
	return externalgrpc.Options{Address: "127.0.0.1:0", CertFile: v.path("tls.crt"), KeyFile: v.path("tls.key"), ClientCAFile: v.path("ca.crt")}
}

func (v volume) path(name string) string { return filepath.Join(v.dir, name) }

func (v volume) check(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}
