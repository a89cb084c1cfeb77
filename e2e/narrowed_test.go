package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// TestNarrowedRequest has Argo CD send only the part of the repository that an
// Application's manifest-generate-paths annotation names.
func TestNarrowedRequest(t *testing.T) {
	server := startRepoServer(t, []string{"ARGOCD_REPO_SERVER_PLUGIN_USE_MANIFEST_GENERATE_PATHS=true"})
	startStockServer(t, server, pluginYAML(t))
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"teams/a/web/Chart.yaml":       chartFile("web"),
		"teams/a/web/templates/c.yaml": testenv.ConfigMap("web") + "data: {from: {{ .Values.from }}}",
		"teams/a/web/own.yaml":         "from: app",
		"teams/a/values.yaml":          "from: team",
		"values.yaml":                  "from: root",
	})
	testenv.Must(t, os.Symlink("web", filepath.Join(dir, "teams/a/current")))
	repo := commit(t, dir)

	const notSent = ""
	for _, c := range []struct {
		name, path, annotation string
		values                 []message
		want                   string
	}{
		{"whole", "teams/a/web", "", valueFile("/values.yaml"), `"root"`},
		{"the app alone", "teams/a/web", ".", valueFile("/teams/a/web/own.yaml"), `"app"`},
		{"the team", "teams/a/web", "..", valueFile("/teams/a/values.yaml"), `"team"`},
		{"an untidy path", "./teams/a/web/", "..", valueFile("/teams/a/values.yaml"), `"team"`},
		{"a linked app", "teams/a/current", "..", valueFile("/teams/a/values.yaml"), `"team"`},
		{"a linked app, whole", "teams/a/current", "", valueFile("/values.yaml"), `"root"`},
		{"the root is not the top of what was sent", "teams/a/web", "..", valueFile("/values.yaml"), notSent},
		{"above what was sent", "teams/a/web", ".", valueFile("../values.yaml"), notSent},
		{"unsent is not missing", "teams/a/web", ".", append(valueFile("../values.yaml"), flagParam("helm.ignoreMissingValueFiles")), notSent},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := app{repo: repo, path: c.path, source: viaSlipway(c.values...), request: requestGeneratePaths.text(c.annotation)}
			if c.want == notSent {
				_, err := server.manifests(t, a)
				wantError(t, err, "manifest-generate-paths")
				return
			}
			wantLeaf(t, server.mustRender(t, a), "ConfigMap/web", ".data.from", c.want)
		})
	}
}

func valueFile(name string) []message { return []message{listParam("helm.valueFiles", name)} }

func chartFile(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }
