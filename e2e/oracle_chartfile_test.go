package e2e

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// tankaChart is a chart whose one object says which version it is.
func tankaChart(name, version string) []byte {
	return remote.Chart(name, version, map[string]string{
		"values.yaml":          "word: own\n",
		"templates/a.yaml":     testenv.ConfigMap("{{ .Release.Name }}") + "data: {chart: '{{ .Chart.Name }} {{ .Chart.Version }}'}\n",
		".helmignore":          "draft.yaml\n",
		"templates/draft.yaml": testenv.ConfigMap("draft"),
	})
}

func tankaCharts(t *testing.T, options remote.Options) *remote.Server {
	web := remote.Start(t, options)
	for _, version := range []string{"1.0.0", "1.5.0", "1.5.2", "2.0.0", "3.0.0-rc.1"} {
		web.Publish("db", version, tankaChart("db", version))
	}
	web.Publish("cache", "v1.0.0", tankaChart("cache", "v1.0.0"))
	return web
}

// templating returns Jsonnet that renders the chart at each path.
func templating(paths ...string) string {
	var calls []string
	for i, chart := range paths {
		calls = append(calls, fmt.Sprintf("std.native('helmTemplate')('r%d', %q, {calledFrom: std.thisFile})", i, chart))
	}
	return "[" + strings.Join(calls, ", ") + "]"
}

func tankaProject(files map[string]string) map[string]string {
	all := map[string]string{"jsonnetfile.json": "{}", "app/spec.json": tankaSpec, "app/main.jsonnet": templating("charts/db")}
	maps.Copy(all, files)
	return all
}

const (
	ourRepository = "version: 1\nrepositories: [{name: ours, url: 'WEB'}]\n"
	requiresDB    = "requires: [{chart: ours/db, version: 1.0.0}]\n"
)

// chartfileOracles name the servers WEB, LOCKED and REGISTRY, so that their records hold no port.
var chartfileOracles = map[string]map[string]string{
	"beside the environment": {"app/chartfile.yaml": ourRepository + requiresDB},
	"directories": {
		"app/main.jsonnet": templating("./third/party/old", "third/party/db", "third/party/cache"),
		"app/chartfile.yaml": ourRepository + `directory: third/party
requires: [{chart: ours/db, version: 1.0.0, directory: old}, {chart: ours/db, version: 2.0.0}, {chart: ours/cache, version: 1.0.0}]`,
	},
	"versions": {
		"app/main.jsonnet": templating("charts/range", "charts/number", "charts/newest", "charts/candidate"),
		"app/chartfile.yaml": ourRepository + `requires:
- {chart: ours/db, directory: range, version: ^1.0.0}
- {chart: ours/db, directory: number, version: 1.5}
- {chart: ours/db, directory: newest}
- {chart: ours/db, directory: candidate, version: 3.0.0-rc.1}`,
	},
	"at the root and in a library": {
		"app/main.jsonnet": templating("../charts/db") +
			" + [{apiVersion: 'v1', kind: 'Ant', metadata: {name: 'a'}, spec: import 'x/main.libsonnet'}]",
		"chartfile.yaml":       ourRepository + requiresDB,
		"lib/x/main.libsonnet": templating("charts/db"),
		"lib/x/chartfile.yaml": ourRepository + "requires: [{chart: ours/db, version: 2.0.0}]",
	},
	"a directory above the chartfile": {
		"app/main.jsonnet": templating("../shared/db"), "app/chartfile.yaml": ourRepository + requiresDB + "directory: ../shared",
	},
	"an empty directory": {
		"app/main.jsonnet": templating("db"), "app/chartfile.yaml": ourRepository + requiresDB + "directory: ''",
	},
	"an import from a chart": {
		"app/main.jsonnet":   "{apiVersion: 'v1', kind: 'Ant', metadata: {name: 'a'}, spec: importstr 'charts/db/values.yaml'}",
		"app/chartfile.yaml": ourRepository + requiresDB,
	},
	"vendored": {
		"app/chartfile.yaml":             ourRepository + requiresDB,
		"app/charts/db/Chart.yaml":       chartFile("db"),
		"app/charts/db/templates/a.yaml": testenv.ConfigMap("committed"),
	},
	"a directory with no chart": {
		"app/chartfile.yaml": ourRepository + requiresDB, "app/charts/db/templates/a.yaml": testenv.ConfigMap("left-over"),
	},
	"a login": {
		"app/chartfile.yaml": "repositories: [{name: ours, url: 'LOCKED', username: user, password: '" + remote.Password + "'}]\n" + requiresDB,
	},
	"a registry": {
		"app/main.jsonnet": templating("charts/db", "charts/range"),
		"app/chartfile.yaml": `repositories: [{name: ours, url: 'oci://REGISTRY/charts'}]
requires: [{chart: ours/db, version: 1.0.0}, {chart: ours/db, version: 1.x, directory: range}]`,
	},
	"refused: an unknown field": {"app/chartfile.yaml": ourRepository + "requires: [{chart: ours/db, release: 1.0.0}]"},
	"refused: no repository":    {"app/chartfile.yaml": ourRepository + "requires: [{chart: theirs/db, version: 1.0.0}]"},
	"refused: a bare name":      {"app/chartfile.yaml": ourRepository + "requires: [{chart: db, version: 1.0.0}]"},
	"refused: no such version":  {"app/chartfile.yaml": ourRepository + "requires: [{chart: ours/db, version: 9.0.0}]"},
	"refused: one directory for two": {
		"app/chartfile.yaml": ourRepository + "requires: [{chart: ours/db}, {chart: ours/cache, directory: db}]",
	},
}

func withServers(files map[string]string, servers *strings.Replacer) map[string]string {
	files = maps.Clone(files)
	for name, text := range files {
		files[name] = servers.Replace(text)
	}
	return files
}

// tkVendorAndShow runs `tk tool charts vendor` beside each chartfile, in a copy of the files, and then `tk show app`.
func tkVendorAndShow(t *testing.T, tk string, files map[string]string) (string, error) {
	testenv.Need(t, "helm3")
	// Tanka cannot pass on a flag for a registry that has no TLS.
	helm := script(t, "helm", `case "$1 $2" in "pull oci:"*) set -- "$@" --plain-http;; esac; exec helm3 "$@"`) + "/helm"
	root, env := testenv.Write(t, t.TempDir(), files), append(helmHome(t), "TANKA_HELM_PATH="+helm)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) != "chartfile.yaml" {
			continue
		}
		if o := testenv.Run(t, filepath.Join(root, path.Dir(name)), env, tk, "tool", "charts", "vendor"); o.Status != 0 {
			t.Log(o.Stderr)
			return "", fmt.Errorf("tk tool charts vendor exits with %d", o.Status)
		}
	}
	return testenv.Output(t, root, env, tk, "show", "--dangerous-allow-redirect", "app"), nil
}

func TestChartfileOracle(t *testing.T) {
	tk := tankaPeer.Record(t)
	web, locked, registry := tankaCharts(t, remote.Options{}), tankaCharts(t, remote.Options{Login: true}), remote.StartRegistry(t, false)
	for _, version := range []string{"1.0.0", "1.5.0", "2.0.0"} {
		registry.Publish("db", version, tankaChart("db", version))
	}
	servers := strings.NewReplacer("WEB", web.URL, "LOCKED", locked.URL, "REGISTRY", registry.Host)
	for name, own := range chartfileOracles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := withServers(tankaProject(own), servers)
			want, refusal := tk.Answer(t, fmt.Sprint(tankaProject(own)), func() (string, error) { return tkVendorAndShow(t, tk.Path, files) })
			if (refusal != nil) != strings.HasPrefix(name, "refused") {
				t.Fatalf("tk's refusal is %v", refusal)
			}
			root := testenv.Write(t, t.TempDir(), files)
			before := fmt.Sprint(sidecar.ReadDir(t, root))
			got := testenv.Run(t, root, testenv.Isolated(t), testenv.Binary(t), "generate", "app", "--repo-root", root)
			switch {
			case refusal == nil && got.Stderr != "":
				t.Errorf("slipway said %s", got.Stderr)
			case refusal == nil:
				wantAsTanka(t, got.Stdout, want)
			case got.Status != 1 || !strings.Contains(got.Stderr, "app/chartfile.yaml: "):
				t.Errorf("tk refuses the chartfile, but slipway exits with %d and says %s", got.Status, got.Stderr)
			}
			if fmt.Sprint(sidecar.ReadDir(t, root)) != before {
				t.Error("slipway changed the checkout")
			}
		})
	}
}

func TestChartfileDownloads(t *testing.T) {
	web, env := tankaCharts(t, remote.Options{Login: true}), testenv.Isolated(t)
	repositories := func(password string) string {
		return fmt.Sprintf("repositories: [{name: ours, url: %q, username: user, password: %q}]\n", web.URL, password)
	}
	chartfile := repositories(remote.Password) + "requires: [{chart: ours/db, version: 1.0.0}, {chart: ours/cache, version: 1.0.0}]\n"
	root := testenv.Write(t, t.TempDir(), tankaProject(map[string]string{"app/chartfile.yaml": chartfile}))
	want := func(files map[string]string, status int, text string, flags ...string) {
		t.Helper()
		testenv.Write(t, root, files)
		o := testenv.Run(t, root, env, append([]string{testenv.Binary(t), "generate", "app", "--repo-root", root}, flags...)...)
		said := o.Stdout + o.Stderr
		if o.Status != status || !strings.Contains(said, text) || strings.Contains(said, remote.Password) || strings.Contains(said, "mistaken") {
			t.Errorf("want status %d, %q and no password; got %d and:\n%s", status, text, o.Status, said)
		}
	}
	with := func(text string) map[string]string { return map[string]string{"app/chartfile.yaml": text} }

	want(nil, 1, "app/chartfile.yaml: ours/db: ", "--offline")
	want(with(repositories("mistaken")+requiresDB), 1, "refused the login")
	want(with(chartfile), 0, "chart: db 1.0.0")
	if requests := strings.Join(web.Requests(), " "); strings.Contains(requests, "cache") {
		t.Errorf("a chart that nothing uses was fetched: %s", requests)
	}
	requests := len(web.Requests())
	want(nil, 0, "chart: db 1.0.0")
	want(with("\ufeff"+strings.ReplaceAll(chartfile, "\n", "\r\n")), 0, "chart: db 1.0.0", "--offline")
	if later := web.Requests()[requests:]; len(later) > 0 {
		t.Errorf("a release was asked for again: %q", later)
	}
	want(with(strings.Replace(chartfile, "1.0.0", "2.0.0", 1)), 0, "chart: db 2.0.0")
	want(with(chartfile+"directory: ../../out"), 1, "ours/db: its directory leads outside the repository")
	want(with("repositories: [{name: ours, url: 'file:///charts'}]\n"+requiresDB), 1, "must be an address that starts with https://")
	want(with(repositories("mistaken")+"requires: {chart: ours/db}"), 1, "app/chartfile.yaml: cannot unmarshal object into requires")
	want(with(repositories("mistaken")), 1, "app/charts/db: no such file or directory; commit the chart, or list it in a chartfile.yaml")

	// A vendored chart is rendered whatever the chartfile says.
	testenv.Write(t, root, map[string]string{
		"app/charts/db/Chart.yaml": chartFile("db"), "app/charts/db/templates/a.yaml": testenv.ConfigMap("committed"),
	})
	want(with("requires: ["), 0, "name: committed")
	want(with("requires: [{chart: ours/db, version: 2.0.0}]"), 0, "asks for version 2.0.0, but app/charts/db holds 1.0.0, which is rendered")
}

func TestReadyTanka(t *testing.T) {
	web := tankaCharts(t, remote.Options{})
	const hosts = "projects: {shop: {hosts: [127.0.0.1]}, '*': {hosts: [charts.example]}}"
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": hosts})
	named := hosting(t, greeter, "SLIPWAY_POLICY="+policy+"/policy.yaml")
	files := withServers(map[string]string{
		"app/jsonnetfile.json": "{}", "app/environments/prod/spec.json": tankaSpec,
		"app/environments/prod/main.jsonnet": templating("charts/db"), "app/environments/prod/chartfile.yaml": ourRepository + requiresDB,
	}, strings.NewReplacer("WEB", web.URL))
	prod := func(project string) sidecar.App {
		return sidecar.Files(files).With("ARGOCD_APP_PROJECT_NAME", project).Set("TK_ENV", "prod")
	}

	named("tanka").WantError(t, prod("other"), "chartfile.yaml: ours/db: ", "SLIPWAY_POLICY")
	if requests := web.Requests(); len(requests) > 0 {
		t.Errorf("a host that the policy refuses was asked: %q", requests)
	}
	for _, name := range []string{"tanka", "argocd-tanka-plugin-1.0", "tanka-discovery"} {
		named(name).Want(t, prod("shop"), "r0")
	}
	for want, a := range map[bool]sidecar.App{true: prod("shop"), false: sidecar.Files(files)} {
		if match, err := sidecar.Call(t.Context(), named("tanka-discovery").MatchRepository, a); err != nil || match.GetSupported() != want {
			t.Errorf("discovery gave %v and %v, want %v", match, err, want)
		}
	}
}
