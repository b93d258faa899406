package release_test

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
)

const ociManifestType = "application/vnd.oci.image.manifest.v1+json"

func tarball(t *testing.T, files map[string]string) string {
	t.Helper()
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))}))
		must(w.Write([]byte(files[name])))(t)
	}
	check(t, w.Close())
	return buffer.String()
}

func digest(blob string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(blob))) }

// descriptor returns the fields by which OCI documents refer to a blob.
func descriptor(mediaType, blob string) string {
	return fmt.Sprintf(`"mediaType": %q, "digest": "sha256:%s", "size": %d`, mediaType, digest(blob), len(blob))
}

// tinyImage is a valid container image of one file.
type tinyImage struct{ layer, config, manifest string }

func newTinyImage(t *testing.T, arch string) tinyImage {
	t.Helper()
	layer := tarball(t, map[string]string{"arch": arch})
	config := fmt.Sprintf(`{"architecture": %q, "os": "linux", "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}`,
		arch, digest(layer))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": {%s}, "layers": [{%s}]}`, ociManifestType,
		descriptor("application/vnd.oci.image.config.v1+json", config), descriptor("application/vnd.oci.image.layer.v1.tar", layer))
	return tinyImage{layer, config, manifest}
}

func (i tinyImage) dockerArchive(t *testing.T, names ...string) string {
	t.Helper()
	return tarball(t, map[string]string{
		"config.json": i.config,
		"layer.tar":   i.layer,
		"manifest.json": `[{"Config": "config.json", "RepoTags": ["` + strings.Join(names, `", "`) +
			`"], "Layers": ["layer.tar"]}]`,
	})
}

func (i tinyImage) ociArchive(t *testing.T, annotation, name string) string {
	t.Helper()
	files := map[string]string{
		"oci-layout": `{"imageLayoutVersion": "1.0.0"}`,
		"index.json": fmt.Sprintf(`{"schemaVersion": 2, "manifests": [{%s, "annotations": {%q: %q}}]}`,
			descriptor(ociManifestType, i.manifest), annotation, name),
	}
	for _, blob := range []string{i.layer, i.config, i.manifest} {
		files["blobs/sha256/"+digest(blob)] = blob
	}
	return tarball(t, files)
}

// serve starts a registry that has the image under the tag v1 of every name, and returns its address.
func (i tinyImage) serve(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "v2":
		case "v1":
			w.Header().Set("Content-Type", ociManifestType)
			fmt.Fprint(w, i.manifest)
		case "sha256:" + digest(i.config):
			fmt.Fprint(w, i.config)
		case "sha256:" + digest(i.layer):
			fmt.Fprint(w, i.layer)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
