package release_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cks-autoscaler/cks-autoscaler/test/internal/tools"
)

func TestGoInstallOfATagGivesABinaryThatScalesACluster(t *testing.T) {
	tools.Need(t, "git")
	repository := copyCheckout(t)
	git := shell{dir: repository, env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
	git.run(t, "git", "init", "--quiet")
	git.run(t, "git", "add", "--all")
	git.run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Release")
	git.run(t, "git", "tag", version)

	bin := t.TempDir()
	shell{dir: bin, env: []string{
		"GOBIN=" + bin,
		"CGO_ENABLED=0",
		"GOFLAGS=-trimpath -modcacherw",
		// The made-up release must stay out of the real module cache, which serves the dependencies.
		"GOMODCACHE=" + t.TempDir(),
		"GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download",
		"GONOPROXY=" + module,
		"GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + module,
	}}.run(t, filepath.Join(goEnv(t, "GOROOT"), "bin", "go"), "install", module+"/cmd/cks-autoscaler@"+version)

	wantWorkingBinary(t, filepath.Join(bin, "cks-autoscaler"))
}
