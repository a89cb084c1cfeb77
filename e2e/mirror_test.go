package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// monorepoVariables returns the repo-server's settings in the install for monorepos.
func monorepoVariables(t testing.TB) (env []string) {
	install := helmMonorepo(t)
	for key, name := range settingVariables {
		env = append(env, name+"="+install.setting(key))
	}
	return env
}

// serveMonorepo starts the sidecar of that install, with more flags and variables.
func serveMonorepo(t testing.TB, s *repoServer, flags []string, env ...string) *sidecar.Server {
	c := helmMonorepo(t).pod.slipway(t)
	return serveFlags(t, s, "slipway", slices.Concat(c.Args, flags), slices.Concat(c.environment(), env)...)
}

// wantFromMirror waits for n renders, and checks that no render had its files from an archive.
func wantFromMirror(t testing.TB, server *sidecar.Server, n int) {
	t.Helper()
	for _, line := range server.Lines("generate", n) {
		if line.Files != "mirror" {
			t.Errorf("the mirror was not used: %+v", line)
		}
	}
}

// at returns the app with another target revision.
func (a app) at(revision string) app {
	a.source, a.request = join(a.source, sourceRevision.text(revision)), join(a.request, requestRevision.text(revision))
	return a
}

// loggedIn returns the app with the login of a remote.Server, as its repository's Secret would give it.
func (a app) loggedIn() app {
	const repoUsername, repoPassword field = 2, 3
	a.request = join(a.request, requestRepo.of(repoUsername.text("user"), repoPassword.text(remote.Password)))
	return a
}

// listFiles prints a ConfigMap with the type, mode, target and digest of all that a build can see of the repository.
const listFiles = `#!/bin/sh
cd ..
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: files}\ndata:\n  list: |\n'
{ find . -mindepth 1 -printf '%p %y %m %l\n'; find . -type f -exec sha256sum {} +; } | sort | sed 's/^/    /'
`

// commitCheckoutCases returns the URL of a repository whose checkout differs from its blobs.
func commitCheckoutCases(t *testing.T, web *remote.Server) string {
	pinned := web.Commit("bases.git", map[string]string{
		"kustomization.yaml": "resources: [a.yaml]", "a.yaml": testenv.ConfigMap("pinned"), ".gitattributes": "a.yaml eol=crlf",
	})
	web.Commit("bases.git", map[string]string{"a.yaml": testenv.ConfigMap("too-new")})
	dir := testenv.Write(t, filepath.Join(web.Dir, "shop.git"), map[string]string{
		".gitmodules":    "[submodule \"bases\"]\n\tpath = vendor/bases\n\turl = ../bases.git\n",
		".gitattributes": "*.ini text eol=crlf\n*.id ident\nunexported.txt export-ignore\n",
		"unexported.txt": "A checkout has this file.\n",
		"shared/b.yaml":  testenv.ConfigMap("linked"),
		"web/kustomization.yaml": "resources: [../vendor/bases, ../library]\n" +
			"configMapGenerator: [{name: texts, files: [a.ini, a.id, link.txt], options: {disableNameSuffixHash: true}}]",
		"shared/kustomization.yaml": "resources: [b.yaml]",
		"web/a.ini":                 "a\nb\n",
		"web/a.id":                  "$Id$\n",
		"build/list.sh":             listFiles,
		"build/slipway.yaml":        "build: {steps: [./list.sh], stdout: true}",
	})
	testenv.Must(t, os.Chmod(dir+"/build/list.sh", 0o755))
	testenv.Must(t, os.Symlink("shared", dir+"/library"))
	testenv.Must(t, os.Symlink("a.ini", dir+"/web/link.txt"))
	web.Commit("shop.git", nil)
	web.Git("shop.git", "update-index", "--add", "--cacheinfo", "160000,"+pinned+",vendor/bases")
	web.Git("shop.git", "commit", "--quiet", "--message=Add a submodule")
	return web.URL + "/shop.git"
}

func TestMirrorGivesWhatTheArchiveGives(t *testing.T) {
	argocdBin(t)
	web := remote.Start(t, remote.Options{Login: true})
	url := commitCheckoutCases(t, web)
	for _, submodules := range []bool{true, false} {
		setting := submodulesVariable + "=" + strconv.FormatBool(submodules)
		t.Run(setting, func(t *testing.T) {
			packing := startRepoServer(t, []string{setting, settingVariables[exclusionsKey] + "=.git"})
			startServe(t, packing, "slipway")
			marking := startRepoServer(t, append(monorepoVariables(t), setting))
			server := serveMonorepo(t, marking, nil, setting, "SLIPWAY_ALLOW_BUILD=*")

			build := app{repo: url, path: "build", source: viaSlipway()}.loggedIn()
			const list = ".data.list"
			got, want := marking.mustRender(t, build)["ConfigMap/files"][list], packing.mustRender(t, build)["ConfigMap/files"][list]
			if got != want || strings.Contains(got, "vendor/bases/a.yaml") != submodules {
				lines := strings.NewReplacer(`\n`, "\n")
				t.Errorf("a build sees\n%s\nand from the archive\n%s", lines.Replace(got), lines.Replace(want))
			}

			overlay := app{repo: url, path: "web", source: viaSlipway()}.loggedIn()
			if submodules {
				found := marking.mustRender(t, overlay)
				wantSame(t, found, packing.mustRender(t, overlay))
				wantLeaf(t, found, "ConfigMap/pinned", ".kind", `"ConfigMap"`)
				wantLeaf(t, found, "ConfigMap/linked", ".kind", `"ConfigMap"`)
				wantLeaf(t, found, "ConfigMap/texts", ".data.link.txt", `"a\r\nb\r\n"`)
				wantLeaf(t, found, "ConfigMap/texts", ".data.a.id", `"$Id: `+web.Git("shop.git", "rev-parse", "HEAD:web/a.id")+` $\n"`)
			} else {
				for _, s := range []*repoServer{marking, packing} {
					_, err := s.manifests(t, overlay)
					wantError(t, err, "vendor/bases")
				}
			}
			wantFromMirror(t, server, 2)
		})
	}
}

// For an app with several sources, the repo-server names the revision as it was resolved, and not the commit that it checked out.
func TestMirrorRevisions(t *testing.T) {
	s := startRepoServer(t, monorepoVariables(t))
	server, web := serveMonorepo(t, s, nil), remote.Start(t, remote.Options{})
	const multipleSources field = 22
	targets := map[string]func(name, commit string) string{
		"tag": func(name, _ string) string {
			web.Git("shop.git", "tag", "--annotate", "--message=Release", name)
			return name
		},
		"abbreviated": func(_, commit string) string { return commit[:9] },
		"full":        func(_, commit string) string { return commit },
	}
	for kind, target := range targets {
		for name, request := range map[string]message{kind: nil, kind + "-among-several": multipleSources.on()} {
			t.Run(name, func(t *testing.T) {
				// Each case has a commit that is new to the mirror, and is not the tip of the branch.
				revision := target(name, web.Commit("shop.git", map[string]string{"app/a.yaml": testenv.ConfigMap(name)}))
				web.Commit("shop.git", map[string]string{"app/a.yaml": testenv.ConfigMap("too-new")})
				a := app{repo: web.URL + "/shop.git", path: "app", source: viaSlipway(), request: request}
				wantSame(t, s.mustRender(t, a.at(revision)), parseObjects(t, testenv.ConfigMap(name)))
			})
		}
	}
	wantFromMirror(t, server, 1)
}

// A request for the form has no revision and no login.
func TestMirrorParameters(t *testing.T) {
	packing, marking := startRepoServer(t, nil), startRepoServer(t, monorepoVariables(t))
	startServe(t, packing, "slipway")
	serveMonorepo(t, marking, nil)
	chart := map[string]string{
		"app/Chart.yaml": chartFile("web"), "app/values.yaml": "colour: teal", "app/templates/a.yaml": testenv.ConfigMap("a"),
	}
	a := app{repo: newRepo(t, chart), path: "app", source: viaSlipway()}
	want := packing.announcement(t, a)
	wantForm := func(t *testing.T, a app) {
		got := marking.announcement(t, a)
		if !strings.Contains(string(got["helm.parameters"]), "teal") || !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("the form is %q, and from the archive %q", got, want)
		}
	}
	t.Run("before any render", func(t *testing.T) { wantForm(t, a) })
	t.Run("of a private repository, after a render", func(t *testing.T) {
		web := remote.Start(t, remote.Options{Login: true})
		web.Commit("shop.git", chart)
		private := app{repo: web.URL + "/shop.git", path: "app", source: viaSlipway()}.loggedIn()
		marking.mustRender(t, private)
		wantForm(t, private)
	})
}

// requestsWithNoMarker returns the repo-server's errors for the requests that have no .git/HEAD to send.
func requestsWithNoMarker(t *testing.T) []error {
	s := startRepoServer(t, monorepoVariables(t), "--plugin-use-manifest-generate-paths")
	serveMonorepo(t, s, nil)
	web := remote.Start(t, remote.Options{})
	web.Publish("db", "1.0.0", remote.Chart("db", "1.0.0", nil))
	_, chart := s.manifests(t, app{repo: web.URL, source: join(sourceChart.text("db"), viaSlipway())}.at("1.0.0"))

	a := app{repo: newRepo(t, map[string]string{"app/a.yaml": testenv.ConfigMap("a")}), path: "app", source: viaSlipway()}
	s.mustRender(t, a)
	a.request = requestGeneratePaths.text(".")
	_, narrowed := s.manifests(t, a)

	// The page's cure keeps the annotation.
	cured := startRepoServer(t, monorepoVariables(t))
	serveMonorepo(t, cured, nil)
	cured.mustRender(t, a)
	return []error{chart, narrowed}
}

func TestMirrorListsAreUnwrapped(t *testing.T) {
	s := startRepoServer(t, monorepoVariables(t))
	server := serveMonorepo(t, s, nil)
	native := app{repo: commit(t, manyObjects(t, 1500)), path: "app", request: requestLabelKey.text("app.kubernetes.io/instance")}
	want, err := s.generate(t, native)
	testenv.Must(t, err)
	native.source = viaSlipway()
	got, err := s.generate(t, native)
	testenv.Must(t, err)
	wantFromMirror(t, server, 1)
	if len(got) != 1500 || !strings.Contains(string(got[0]), appName) {
		t.Fatalf("got %d objects, which should have Argo CD's tracking mark", len(got))
	}
	wantSame(t, parseObjects(t, string(join(got...))), parseObjects(t, string(join(want...))))
}
