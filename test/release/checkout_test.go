// Package release_test builds what a release ships, the way a user would, and runs it.
package release_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module  = "github.com/cks-autoscaler/cks-autoscaler"
	version = "v0.7.3"
	image   = "registry.example/team/cks-autoscaler:" + version
	root    = "../.."
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell is a directory and extra environment variables to run programs with.
type shell struct {
	dir string
	env []string
}

func (s shell) try(args ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &out, &log
	// Variables given to an outer make would otherwise reach the inner one.
	cmd.Env = slices.Concat(cmd.Environ(), []string{"MAKEFLAGS="}, s.env)
	err = cmd.Run()
	return strings.TrimSpace(out.String()), log.String(), err
}

func (s shell) run(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, err := s.try(args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", strings.Join(args, " "), err, stdout, stderr)
	}
	return stdout
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return shell{}.run(t, "go", "env", name)
}

func write(t *testing.T, path string, content []byte, mode fs.FileMode) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, content, mode))
}

func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name)))(t))
		}
		return err
	}))
	return files
}

// copyCheckout copies the sources, uncommitted changes included, and fills the
// module cache, from which the builds then work offline.
func copyCheckout(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"cmd", "deploy", "externalgrpc", "internal", "provider", "rbac"} {
		check(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name))))
	}
	for _, name := range []string{".dockerignore", "Dockerfile", "Makefile", "go.mod", "go.sum"} {
		write(t, filepath.Join(dir, name), must(os.ReadFile(filepath.Join(root, name)))(t), 0o644)
	}
	shell{dir: dir}.run(t, "go", "mod", "download")
	return dir
}
