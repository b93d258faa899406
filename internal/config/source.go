// Package config reads what an operator gives the provider: the cloud-config
// file of CKS's cloudstack-secret, and the --nodes flag.
package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/cks-autoscaler/cks-autoscaler/provider/cloudstack"
)

const (
	maxConfigSize = 64 << 10
	maxCASize     = 1 << 20
)

// Source says where the CloudStack settings come from.
type Source struct {
	// Path is the cloud-config file.
	Path string
	// APIURL, if set, replaces the file's api-url.
	APIURL string
	// CAFile, if set, holds certificates to trust, and overrides ssl-no-verify.
	CAFile string
}

// Load reads the cloud-config and the CA file. Its error lists every fault
// found, and quotes nothing from the cloud-config.
func (s Source) Load() (cloudstack.Settings, error) {
	if s.Path == "" {
		return cloudstack.Settings{}, errors.New("no cloud-config: name it with --cloud-config; CKS keeps one in the Secret kube-system/cloudstack-secret")
	}
	data, err := readFile(s.Path, maxConfigSize)
	if err != nil {
		return cloudstack.Settings{}, fmt.Errorf("cannot read the cloud-config: %w; --cloud-config must name a file such as the one in the Secret kube-system/cloudstack-secret", err)
	}
	return s.Parse(data)
}

// Parse is Load for a cloud-config that is already in memory.
func (s Source) Parse(data []byte) (cloudstack.Settings, error) {
	var (
		settings cloudstack.Settings
		found    faults
	)
	if text, err := decodeText(data); err != nil {
		found.addf("%v", err)
	} else {
		settings = s.settings(mainSection(scan(text, &found), &found), &found)
	}
	if s.CAFile != "" {
		settings.CABundle, settings.SkipVerify = readCA(s.CAFile, &found), false
	}
	if len(found) > 0 {
		return cloudstack.Settings{}, fmt.Errorf("%s: %s", strings.TrimSpace("cloud-config "+s.Path), found)
	}
	return settings, nil
}

func readCA(path string, found *faults) []byte {
	bundle, err := readFile(path, maxCASize)
	switch {
	case err != nil:
		found.addf("cannot read --cloudstack-ca-file: %v", err)
	case len(bundle) > maxCASize:
		found.addf("--cloudstack-ca-file %s is larger than %d MiB", path, maxCASize>>20)
	case !x509.NewCertPool().AppendCertsFromPEM(bundle):
		found.addf("--cloudstack-ca-file %s holds no PEM certificate", path)
	}
	return bundle
}

// readFile reads one byte past the limit, so that the caller can tell it was passed.
func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// faults gathers what is wrong, so that one round of edits can fix it all.
type faults []string

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (f faults) String() string {
	const shown = 10
	if len(f) > shown {
		return fmt.Sprintf("%s; and %d more", f[:shown], len(f)-shown)
	}
	return strings.Join(f, "; ")
}
