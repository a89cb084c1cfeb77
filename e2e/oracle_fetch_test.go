package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// pulled returns the names of the objects that slipway and helm render from a remote chart.
func pulled(t *testing.T, helm, url, name, version string) (got, want string) {
	t.Helper()
	names := func(o objects, err error) string {
		if err != nil {
			t.Log(err)
			return "an error"
		}
		return strings.Join(slices.Sorted(maps.Keys(o)), " ")
	}
	source := []string{name, "--repo", url}
	if strings.HasPrefix(url, "oci://") {
		source = []string{url + "/" + name, "--plain-http"}
	}
	dir := testenv.Write(t, t.TempDir(), map[string]string{"slipway.yaml": fmt.Sprintf("helm: {repoURL: %q, chart: %q, chartVersion: %q}", url, name, version)})
	got = names(slipwayGenerate(t, dir, "."))
	want = names(renderWith(t, dir, helmHome(t), append([]string{helm, "template", "r", "--version", version}, source...)...))
	return got, want
}

// tagged is a chart that tells which tag or entry it was published as.
func tagged(name, label string) []byte {
	object := testenv.ConfigMap("is-" + strings.ToLower(strings.ReplaceAll(label, "+", "-")))
	return remote.Chart(name, "1.0.0", map[string]string{"templates/a.yaml": object})
}

func TestGeneratedVersionsMatchHelm(t *testing.T) {
	testenv.Need(t, "helm", "helm3")
	web, registry := remote.Start(t, remote.Options{}), remote.StartRegistry(t, false)
	versions := rapid.SampledFrom([]string{
		"0.9.0", "1.0.0", "1.0.0+a", "1.0.0+b", "1.9.0", "1.10.0", "1.11.0-rc.1", "v1.12.0", "1.13", "1.02.0", "2.0.0-0", "2.1.0", "v3.0.0", "20240101", "latest",
	})
	ranges := rapid.SampledFrom([]string{"*", ">=1.0.0", ">=1.0.0-0", "^1", "~1.0", "1.x", "<2.0.0", "1.0.0 - 1.10", "0.x || 2.x", ">1.9.0, !=2.1.0"})
	charts := 0
	testenv.PropertyN(t, 12, func(r *rapid.T) {
		charts++
		name := fmt.Sprint("db", charts)
		published := rapid.SliceOfNDistinct(versions, 3, 8, rapid.ID).Draw(r, "published")
		url := rapid.SampledFrom([]string{web.URL, "oci://" + registry.Host + "/charts"}).Draw(r, "url")
		for _, version := range published {
			if url == web.URL {
				web.Publish(name, version, tagged(name, version))
			} else {
				registry.Publish(name, version, tagged(name, version))
			}
		}
		// Helm refuses the tag latest, which slipway takes.
		exact := rapid.SampledFrom(published).Filter(func(v string) bool { return v != "latest" })
		wanted := rapid.OneOf(ranges, ranges, exact).Draw(r, "wanted")
		if got, want := pulled(t, rapid.SampledFrom([]string{"helm", "helm3"}).Draw(r, "helm"), url, name, wanted); got != want {
			r.Fatalf("got %s; helm gives %s", got, want)
		}
	})
}

func TestRemoteChartsMatchHelm(t *testing.T) {
	testenv.Need(t, "helm", "helm3")
	web, registry := remote.Start(t, remote.Options{}), remote.StartRegistry(t, false)
	oci := "oci://" + registry.Host + "/charts"
	digest := registry.Publish("db", "1.0.0", tagged("db", "1.0.0"))
	for _, tag := range []string{"1.9.0", "20240101", "v2.0.0"} {
		registry.Publish("db", tag, tagged("db", tag))
	}
	const index, good = "apiVersion: v1\nentries:\n  db:\n", "  - {name: db, version: 1.0.0, urls: [../good.tgz]}\n"
	testenv.Write(t, web.Dir, map[string]string{
		"good.tgz": string(tagged("db", "good")), "bad.tgz": string(tagged("db", "bad")),
		"signed/index.yaml": index + "  - {name: db, version: 1.0.0, urls: [db.tgz]}\n", "signed/db.tgz": string(tagged("db", "signed")),
		"absolute/index.yaml": index + "  - {name: db, version: 1.0.0, urls: ['" + web.URL + "/good.tgz']}\n",
		"invalid/index.yaml":  index + "  - {version: 3.0.0, urls: [../bad.tgz]}\n  - {name: db, version: 2.0.0, type: other, urls: [../bad.tgz]}\n  - null\n" + good,
		"md5/index.yaml":      index + "  - {name: db, version: 1.0.0, digest: " + strings.Repeat("a", 32) + ", urls: [../good.tgz]}\n",
		"accept/index.yaml":   index + "  - {name: db, version: 1.0.0, urls: [asset]}\n", "accept/asset": string(tagged("db", "asset")),
		"json/index.yaml": `{"apiVersion": "v1", "entries": {"db": [{"name": "db", "version": "1.0.0", "description": "\ud83d\ude00", "urls": ["../good.tgz"]}]}}`,
	})
	web.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.HasPrefix(r.URL.Path, "/signed/") && r.URL.RawQuery != "sig=a%2Bb/" ||
			r.URL.Path == "/good.tgz" && r.URL.RawQuery != "" ||
			r.URL.Path == "/accept/asset" && !strings.Contains(r.Header.Get("Accept"), "application/octet-stream")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	for _, c := range []struct{ what, url, name, version, picked string }{
		{"a date as a tag", oci, "db", ">=1.0.0", "1.9.0"},
		{"such a tag by name", oci, "db", "20240101", "20240101"},
		{"a digest", oci, "db@" + digest, "1.0.0", "1.0.0"},
		{"a query", web.URL + "/signed?sig=a%2Bb/", "db", "1.0.0", "signed"},
		{"a query and an absolute URL", web.URL + "/absolute/?sig=a", "db", "1.0.0", "good"},
		{"invalid entries", web.URL + "/invalid", "db", "*", "good"},
		{"another kind of digest", web.URL + "/md5", "db", "*", "good"},
		{"a server that looks at Accept", web.URL + "/accept", "db", "*", "asset"},
		{"an index in JSON", web.URL + "/json", "db", "*", "good"},
	} {
		for _, helm := range []string{"helm", "helm3"} {
			got, want := pulled(t, helm, c.url, c.name, c.version)
			if got != want || got != "ConfigMap/is-"+c.picked {
				t.Errorf("%s: got %s; %s gives %s", c.what, got, helm, want)
			}
		}
	}
}

func TestSubmodulesMatchGit(t *testing.T) {
	testenv.Need(t, "kustomize")
	web := remote.Start(t, remote.Options{})
	module := web.Commit("module.git", map[string]string{"m.yaml": testenv.ConfigMap("recorded")})
	web.Commit("module.git", map[string]string{"m.yaml": testenv.ConfigMap("later")})
	const entry = "[submodule \"m\"]\npath = a module\n"
	const reachable, gone = entry + "url = ../module.git\n", entry + "url = ../gone.git\n"
	const own, inModule = "own.yaml", "a module/m.yaml"
	for i, c := range []struct {
		what, gitmodules, resource string
		fails                      bool
	}{
		{"update = none", gone + "update = none\n", own, false},
		{"a file of such a submodule", reachable + "update = none\n", inModule, true},
		{"update = rebase", reachable + "update = rebase\n", inModule, false},
		{"other settings", reachable + "branch = main\nshallow = true\nactive = false\nignore = all\nfetchRecurseSubmodules = false\n", inModule, false},
		{"an entry given twice", gone + reachable, inModule, false},
		{"two names for a path", strings.Replace(gone, `"m"`, `"old"`, 1) + reachable, inModule, false},
		{"an entry that is not in the tree", reachable + "[submodule \"x\"]\npath = x\nurl = ../gone.git\n", inModule, false},
		{"no url", entry, own, true},
		{"a broken file", "[submodule\n", own, true},
	} {
		t.Run(c.what, func(t *testing.T) {
			name := fmt.Sprint("r", i, ".git")
			web.Commit(name, map[string]string{"kustomization.yaml": "resources: [" + c.resource + "]", own: testenv.ConfigMap("own"), "modules": c.gitmodules})
			// Git does not work in a checkout whose .gitmodules is broken.
			blob := web.Git(name, "rev-parse", "HEAD:modules")
			web.Git(name, "update-index", "--add", "--cacheinfo", "160000,"+module+",a module", "--cacheinfo", "100644,"+blob+",.gitmodules")
			web.Git(name, "update-ref", "HEAD", web.Git(name, "commit-tree", "-m", "Test", web.Git(name, "write-tree")))
			dir := testenv.Write(t, t.TempDir(), map[string]string{"kustomization.yaml": "resources: [" + web.URL + "/" + name + "]"})
			got, err := slipwayGenerate(t, dir, ".")
			want, peerErr := renderWith(t, dir, nil, "kustomize", "build")
			if (err != nil) != c.fails || (peerErr != nil) != c.fails {
				t.Fatalf("got the error %v; kustomize gives %v", err, peerErr)
			}
			wantSame(t, got, want)
		})
	}
}
