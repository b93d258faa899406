package promises

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/cks-autoscaler/cks-autoscaler"

// apidiff is given declarations and not the packages themselves, for two reasons.
// They are text, which any Go release reads. And apidiff reports a type that has
// moved behind an alias as changed, though no caller can tell.
func TestTheExportedAPIOfEachReleaseStillCompiles(t *testing.T) {
	t.Parallel()
	apidiff := strings.TrimSpace(output(t, goCommand(t, "tool", "-modfile=test/promises/apidiff.mod", "-n", "apidiff")))
	export := func(t *testing.T, declarations string) string {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(declarations)))
		for _, name := range []string{"go.mod", "go.sum"} {
			writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join(root, name)))
		}
		cmd := exec.CommandContext(t.Context(), apidiff, "-m", "-w", "export", module)
		cmd.Dir = dir
		output(t, cmd)
		return filepath.Join(dir, "export")
	}
	declarations := t.TempDir()
	writeAPI(t, declarations)
	today := export(t, declarations)

	eachRelease(t, "api", writeAPI, func(t *testing.T, path string) {
		if report := output(t, exec.CommandContext(t.Context(), apidiff, "-m", "-incompatible", export(t, path), today)); report != "" {
			t.Errorf("these changes break callers:\n%s", report)
		}
	})
}

func goCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = root
	return cmd
}

func writeAPI(t *testing.T, dir string) {
	packages := offeredPackages(t)
	names := publicNames(packages)
	for _, pkg := range packages {
		source, err := declare(pkg, names)
		must(t, err)
		writeFile(t, filepath.Join(dir, strings.TrimPrefix(pkg.Path(), module), "api.go"), source)
	}
}

var notOffered = regexp.MustCompile(`/internal(/|$)|^` + module + `/test/`)

// offeredPackages loads the packages that another module may import, each after
// those that it imports.
func offeredPackages(t *testing.T) []*types.Package {
	list := []string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}
	offered := map[string]bool{}
	for path := range strings.FieldsSeq(output(t, goCommand(t, "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))) {
		if !notOffered.MatchString(path) {
			offered[path], list = true, append(list, path)
		}
	}
	exports := map[string]string{}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var packages []*types.Package
	for line := range strings.Lines(output(t, goCommand(t, list...))) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = export
		if offered[path] {
			pkg, err := loader.Import(path)
			must(t, err)
			packages = append(packages, pkg)
		}
	}
	return packages
}
