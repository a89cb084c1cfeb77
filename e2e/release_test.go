package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// TestRelease uses this machine's archive as someone who downloaded it would.
func TestRelease(t *testing.T) {
	dist := testenv.FromEnv(t, "SLIPWAY_DIST", "the directory that GoReleaser wrote, by its absolute path")
	testenv.Need(t, buildTools...)
	version := decode[struct{ Version string }](t, readFile(t, filepath.Join(dist, "metadata.json"))).Version
	archive := func(platform string) string { return filepath.Join(dist, "slipway_"+version+"_"+platform+".tar.gz") }

	checksums := readFile(t, filepath.Join(dist, "checksums.txt"))
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"} {
		name := archive(platform)
		if !strings.Contains(checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(readFile(t, name))), filepath.Base(name))) {
			t.Errorf("checksums.txt does not match %s", name)
		}
		if !strings.Contains(readFile(t, name+".sbom.json"), "github.com/google/go-jsonnet") {
			t.Errorf("the SBOM of %s lacks the Go modules", name)
		}
	}

	dir := t.TempDir()
	testenv.Output(t, dir, nil, "tar", "-xzf", archive(runtime.GOOS+"_"+runtime.GOARCH))
	slipway := filepath.Join(dir, "slipway")
	if got := strings.Fields(testenv.Output(t, dir, nil, slipway, "version"))[1]; got != "v"+version {
		t.Errorf("the version is %s, want v%s", got, version)
	}
	got, err := renderWith(t, dir, testenv.Isolated(t), slipway, "generate", "testdata/examples/autotools/apps/web", "--repo-root", ".")
	testenv.Must(t, err)
	wantLeaf(t, got, "Deployment/web", ".spec.template.spec.containers[0].image", `"registry.example/web:1.4.2"`)
}
