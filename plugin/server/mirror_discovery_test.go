package server_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// wantMatch checks the answer to a discovery request, which never has the app's login.
func wantMatch(t *testing.T, c *sidecar.Client, app sidecar.App, want bool) {
	t.Helper()
	match, err := sidecar.Call(t.Context(), c.MatchRepository, app)
	if err != nil || match.GetSupported() != want {
		t.Errorf("the plugin takes %s: %v, %v; want %v", app.Path, match.GetSupported(), err, want)
	}
}

func TestDiscoveryClaimsWhatItCannotRead(t *testing.T) {
	web := remote.Start(t, remote.Options{Login: true})
	s := sidecar.New(t).Run("slipway", "--discover", "--provide-git-creds", "--metrics-address", "127.0.0.1:0")
	web.Commit("r.git", files{"ours/slipway.yaml": "", "ours/a.yaml": cm("ours"), "native/a.yaml": cm("native")})
	// Argo CD leaves this variable out for an app that has no plugin block.
	newCommit := func() sidecar.App { return push(web, "r.git", nil).Without("ARGOCD_APP_PARAMETERS") }

	app := newCommit().At("ours")
	wantMatch(t, s.Client, app, true)
	s.WantError(t, app, "wants a login")
	s.Want(t, withLogin(app, remote.Password), "ours")
	if line := s.Lines("match", 1)[0]; len(line.Warnings) != 1 || !strings.Contains(line.Warnings[0], "wants a login") {
		t.Errorf("the log says %+v", line)
	}

	// From now on the project's discovery requests have that login, and no other project's do.
	app = newCommit().At("native")
	wantMatch(t, s.Client, inProject(app, "other"), true)
	wantMatch(t, s.Client, app, false)
	awaitMetric(t, s, `slipway_mirror_fetches_total{outcome="no_login"} 2`)

	app = inProject(newCommit(), "second").At("native")
	wantMatch(t, s.Client, app, true)
	s.WantError(t, withLogin(app, remote.Password), "its rule does not take native", "try again")
	wantMatch(t, s.Client, app, false)
	wantMatch(t, s.Client, app.At("ours"), true)

	// This app may have named the plugin, which needs no slipway.yaml, or may be another plugin's.
	app = inProject(push(web, "r.git", nil), "third").At("native")
	wantMatch(t, s.Client, app, true)
	s.WantError(t, withLogin(app, remote.Password), "try again")
	wantMatch(t, s.Client, app, false)
	s.Want(t, app, "native")

	_, err := sidecar.Call(t.Context(), s.GetParametersAnnouncement, newCommit().Without("ARGOCD_APP_PROJECT_NAME"))
	sidecar.CheckError(t, fmt.Sprint("error: ", err), "the form will work once an app has been rendered")

	// The UI lists a repository's apps with no variables. A claim would hide them all.
	if _, err := sidecar.Call(t.Context(), s.MatchRepository, app.Without("ARGOCD_APP_SOURCE_REPO_URL")); err == nil {
		t.Error("a request without a URL was answered")
	}
}

func TestHostedPluginsReadTheMirror(t *testing.T) {
	const plugin = "{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: %s}, " +
		"spec: {discover: %s, generate: {command: [sh, -c, './print ../shared/a.txt']}}}\n---\n"
	plugins := fmt.Sprintf(plugin, "file", "{fileName: print}") + fmt.Sprintf(plugin, "command", "{find: {command: [sh, -c, 'ls print']}}")
	web := remote.Start(t, remote.Options{Login: true})
	s := sidecar.New(t).Run("slipway", "--provide-git-creds", "--plugins", testenv.Write(t, t.TempDir(), files{"plugins.yaml": plugins}))
	web.Commit("r.git", files{"app/print": "#!/bin/sh\ncat \"$1\"\n", "shared/a.txt": cm("a"), "native/a.yaml": cm("native")})

	for _, name := range []string{"file", "command"} {
		c := sidecar.Connect(t, filepath.Join(s.Dir, name+".sock"))
		if config, err := c.CheckPluginConfiguration(t.Context(), nil); err != nil || !config.GetProvideGitCreds() {
			t.Errorf("%s does not ask for the login: %v", name, err)
		}
		app := inProject(push(web, "r.git", nil), name)
		wantMatch(t, c, app.At("native"), true)
		c.WantError(t, withLogin(app, remote.Password).At("native"), "the plugin "+name, "try again")
		wantMatch(t, c, app, true)
		c.Want(t, app, "a")
		if match, _ := sidecar.Call(t.Context(), c.MatchRepository, app.At("native")); match.GetSupported() {
			t.Errorf("%s takes a native app of a commit that it has read", name)
		}
	}

	// The command gets a copy of every file, so it cannot run.
	app := push(web, "r.git", files{"logo.png": "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\n"})
	c := sidecar.Connect(t, filepath.Join(s.Dir, "command.sock"))
	c.WantError(t, withLogin(app, remote.Password), "logo.png: is stored in Git LFS")
	wantMatch(t, c, app, true)
}

func TestALoginForTheMirrorIsNotThePlugins(t *testing.T) {
	const plugin = "{apiVersion: argoproj.io/v1alpha1, kind: ConfigManagementPlugin, metadata: {name: %s}, " +
		"spec: {provideGitCreds: %v, generate: {command: [slipway, generate]}}}\n---\n"
	web := remote.Start(t, remote.Options{Login: true})
	dir := testenv.Write(t, t.TempDir(), files{
		"plugins.yaml": fmt.Sprintf(plugin, "asks", true) + fmt.Sprintf(plugin, "silent", false), "policy.yaml": loopbackPolicy,
	})
	s := sidecar.New(t, "SLIPWAY_POLICY="+dir+"/policy.yaml").Run("slipway", "--provide-git-creds", "--plugins", dir+"/plugins.yaml")
	web.Commit("bases.git", base("a"))
	app := withLogin(push(web, "r.git", files{"app/kustomization.yaml": "resources: [" + web.URL + "/bases.git//base]"}), remote.Password)
	sidecar.Connect(t, filepath.Join(s.Dir, "silent.sock")).WantError(t, app, "bases.git", "wants a login")
	sidecar.Connect(t, filepath.Join(s.Dir, "asks.sock")).Want(t, app, "a")
}
