package e2e

import (
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestProvideGitCreds(t *testing.T) {
	web := remote.Start(t, remote.Options{Login: true})
	web.Commit("bases.git", map[string]string{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": testenv.ConfigMap("a")})
	web.Commit("app.git", map[string]string{"kustomization.yaml": "resources: [" + web.URL + "/bases.git]"})
	s := startRepoServer(t, nil)
	policy := "SLIPWAY_POLICY=" + testenv.Write(t, t.TempDir(), map[string]string{"p": "projects: {default: {hosts: [127.0.0.1]}}"}) + "/p"
	startStockServer(t, s, pluginYAML(t)+"  provideGitCreds: true\n", policy)
	startServe(t, s, "without", policy)
	serveFlags(t, s, "with", []string{"--provide-git-creds"}, policy)
	const repoUsername, repoPassword field = 2, 3
	render := func(plugin string) (objects, error) {
		return s.manifests(t, app{repo: web.URL + "/app.git", path: ".", source: sourcePlugin.of(pluginName.text(plugin)),
			request: requestRepo.of(repoUsername.text("user"), repoPassword.text(remote.Password))})
	}
	for _, plugin := range []string{"slipway", "with"} {
		got, err := render(plugin)
		testenv.Must(t, err)
		wantSame(t, got, parseObjects(t, testenv.ConfigMap("a")))
	}
	_, err := render("without")
	wantError(t, err, "wants a login")
}
