package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// Argo CD renders an app natively if discovery fails. Only slipway reads slipway.yaml, and so finds the nested object.
func TestMirrorDiscovery(t *testing.T) {
	s := startRepoServer(t, monorepoVariables(t))
	server := serveMonorepo(t, s, []string{"--discover"})
	files := map[string]string{
		"asks/slipway.yaml":  "directory: {recurse: true}",
		"asks/top.yaml":      testenv.ConfigMap("top"),
		"asks/sub/deep.yaml": testenv.ConfigMap("deep"),
		// Argo CD lets this through, and slipway would not.
		"plain/nameless.yaml": "apiVersion: v1\nkind: ConfigMap\n",
	}
	// newCommit returns the apps at a commit that the mirror does not have.
	newCommit := func(web *remote.Server) (asks, plain app) {
		revision, url := web.Commit("shop.git", files), web.URL+"/shop.git"
		return app{repo: url, path: "asks"}.at(revision).loggedIn(), app{repo: url, path: "plain"}.at(revision).loggedIn()
	}
	wantSlipway := func(t *testing.T, a app) {
		t.Helper()
		wantSame(t, s.mustRender(t, a), parseObjects(t, testenv.ConfigMap("top")+"---\n"+testenv.ConfigMap("deep")))
	}
	wantNative := func(t *testing.T, a app) {
		t.Helper()
		wantLeaf(t, s.mustRender(t, a), "ConfigMap/", ".kind", `"ConfigMap"`)
	}

	t.Run("a public server", func(t *testing.T) {
		asks, plain := newCommit(remote.Start(t, remote.Options{}))
		wantNative(t, plain)
		wantSlipway(t, asks)
	})
	t.Run("a server that wants a login", func(t *testing.T) {
		web := remote.Start(t, remote.Options{Login: true})
		asks, plain := newCommit(web)
		wantSlipway(t, asks)
		wantNative(t, plain)

		// Discovery now has the login of that render, although the repo-server has withdrawn its nonce.
		asks, plain = newCommit(web)
		wantNative(t, plain)
		wantSlipway(t, asks)

		asks, plain = newCommit(remote.Start(t, remote.Options{Login: true}))
		_, err := s.manifests(t, plain)
		wantError(t, err, "does not take")
		wantError(t, err, "try again")
		wantNative(t, plain)
		wantSlipway(t, asks)
	})
	t.Run("a server that is down", func(t *testing.T) {
		web := remote.Start(t, remote.Options{})
		asks, plain := newCommit(web)
		// A source of a stated type skips discovery, so only the repo-server gets the commit.
		stated := plain
		stated.source = join(plain.source, sourceDirectory.of(directoryRecurse.on()))
		wantNative(t, stated)

		web.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
		for _, a := range []app{asks, plain} {
			_, err := s.manifests(t, a)
			wantError(t, err, "error generating manifests in cmp")
			wantError(t, err, "503")
		}
		web.Intercept(nil)
		wantNative(t, plain)
		wantSlipway(t, asks)
	})
	wantFromMirror(t, server, 1)
}

func TestMirrorHostedPlugin(t *testing.T) {
	testenv.Need(t, "jq")
	s := startRepoServer(t, monorepoVariables(t))
	// This greeter also prints any variable for the askpass socket that reaches its command.
	plugin := strings.Replace(greeter, "LOUD|", "LOUD|.*ASK|", 1)
	file := testenv.Write(t, t.TempDir(), map[string]string{"greeter.yaml": plugin}) + "/greeter.yaml"
	server := serveMonorepo(t, s, []string{"--plugins", file})
	web := remote.Start(t, remote.Options{Login: true})
	for greeting, source := range map[string]message{"named": sourcePlugin.of(pluginName.text("greeter-v2")), "discovered": nil} {
		web.Commit("shop.git", map[string]string{"app/greeting.txt": greeting})
		got := s.mustRender(t, app{repo: web.URL + "/shop.git", path: "app", source: source}.loggedIn())
		wantLeaf(t, got, "ConfigMap/"+appName, ".data.LOUD", `"`+strings.ToUpper(greeting)+`"`)
		for path := range got["ConfigMap/"+appName] {
			if strings.Contains(path, "ASK") {
				t.Errorf("the plugin's command has %s", path)
			}
		}
	}
	wantFromMirror(t, server, 2)
}
