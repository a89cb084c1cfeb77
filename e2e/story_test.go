package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

var buildTools = []string{"autoreconf", "automake", "make", "jq"}

// TestStory renders an autotools repository whose Application names the plugin
// and nothing else.
func TestStory(t *testing.T) {
	testenv.Need(t, buildTools...)
	server := startRepoServer(t, nil)
	web := app{repo: commit(t, copyOf(t, example("autotools"))), path: "apps/web", source: viaSlipway()}
	allow := "SLIPWAY_ALLOW_BUILD=" + web.url()

	local, err := slipwayGenerate(t, web.repo, web.path)
	testenv.Must(t, err)
	wantLeaf(t, local, "Deployment/web", ".spec.template.spec.containers[0].image", `"registry.example/web:1.4.2"`)
	wantLeaf(t, local, "ConfigMap/web-settings", ".data.domain", `"shop.example"`)
	if changes := testenv.Output(t, web.repo, nil, "git", "status", "--porcelain", "--ignored"); changes != "" {
		t.Errorf("generate changed the checkout:\n%s", changes)
	}

	t.Run("refused by default", func(t *testing.T) {
		tmp := startStockServer(t, server, pluginYAML(t))
		_, err := server.manifests(t, web)
		wantError(t, err, "SLIPWAY_ALLOW_BUILD")

		asking := web
		asking.source = viaSlipway(pluginEnv.pairs(map[string]string{"SLIPWAY_ALLOW_BUILD": "*"}))
		_, err = server.manifests(t, asking)
		wantError(t, err, "builds are not allowed")
		wantNothingLeft(t, tmp)
	})

	t.Run("built once", func(t *testing.T) {
		autoreconf, err := exec.LookPath("autoreconf")
		testenv.Must(t, err)
		runs := filepath.Join(t.TempDir(), "runs")
		counting := script(t, "autoreconf", fmt.Sprintf("echo >>'%s'\nexec '%s' \"$@\"", runs, autoreconf))
		tmp := startStockServer(t, server, pluginYAML(t), allow, "SLIPWAY_SANDBOX=off", pathWith(counting, filepath.Dir(testenv.Binary(t))))
		wantSame(t, server.mustRender(t, web), local)
		if n := len(readFile(t, runs)); n != 1 {
			t.Errorf("init and generate ran the build %d times", n)
		}
		wantNothingLeft(t, tmp)
	})

	t.Run("without preserveFileMode", func(t *testing.T) {
		config := strings.Replace(pluginYAML(t), "preserveFileMode: true", "", 1)
		if config == pluginYAML(t) {
			t.Fatal("plugin.yaml does not set preserveFileMode")
		}
		tmp := startStockServer(t, server, config, "SLIPWAY_ALLOW_BUILD=*")
		wantSame(t, server.mustRender(t, web), local)

		// Only a committed script has a mode to lose.
		dir := script(t, "configure", "cat >out.yaml <<END\n"+testenv.ConfigMap("configured")+"END")
		scripted := app{repo: commit(t, testenv.Write(t, dir, map[string]string{"Makefile": "all:\n"})), path: ".", source: viaSlipway()}
		wantSame(t, server.mustRender(t, scripted), parseObjects(t, testenv.ConfigMap("configured")))
		wantNothingLeft(t, tmp)
	})
}

// wantNothingLeft allows only the empty directories that the two programs keep.
func wantNothingLeft(t *testing.T, tmp string) {
	t.Helper()
	testenv.Must(t, fs.WalkDir(os.DirFS(tmp), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && (!e.IsDir() || strings.Contains(name, "/")) {
			t.Errorf("%s is left in the sidecar's temporary directory", name)
		}
		return err
	}))
}
