package argocd_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func decode[T any](t *testing.T, yaml string) (value T) {
	t.Helper()
	documents, err := manifest.Parser{}.Documents("test.yaml", []byte(yaml))
	testenv.Must(t, err)
	testenv.Must(t, manifest.Decode(documents[0], &value))
	return value
}

// settingsOf returns the parameters and plugin.env of the requests, as NAME=VALUE.
func settingsOf(t *testing.T, requests []argocd.Request) string {
	var words []string
	for _, req := range requests {
		env := req.Render.App.Env
		var parameters []settings.Parameter
		testenv.Must(t, json.Unmarshal([]byte(env[settings.ParametersVariable]), &parameters))
		for _, p := range parameters {
			switch {
			case p.String != nil:
				words = append(words, p.Name+"="+*p.String)
			case p.Map != nil:
				words = append(words, fmt.Sprint(p.Name, "=", p.Map))
			default:
				words = append(words, fmt.Sprint(p.Name, "=", p.Array))
			}
		}
		if value := env["ARGOCD_ENV_NAME"]; value != "" {
			words = append(words, "NAME="+value)
		}
	}
	return strings.Join(words, " ")
}

func TestSourcesBecomeRequests(t *testing.T) {
	files := memory.Tree{
		"plain/a.yaml": "-", "chart/Chart.yaml": "-", "both/Chart.yaml": "-", "both/kustomization.yaml": "-", "env/prod.yaml": "-",
		"overridden/.argocd-source.yaml":     "helm: {releaseName: all, skipCrds: true}",
		"overridden/.argocd-source-web.yaml": "{path: plain, helm: {releaseName: own}}",
	}
	const values = "{repoURL: r, ref: values}"
	for _, c := range []struct {
		source, sources string
		config          argocd.Config
		// want is the settings, or the start of the error.
		want string
	}{
		{source: "path: plain", want: "generator=directory"},
		{source: "path: chart", want: "generator=helm"},
		{source: "path: both", want: "generator=kustomize"},
		{source: "path: chart", config: argocd.Config{"helm.enable": "false"}, want: "generator=directory"},
		{source: "path: overridden", want: "generator=helm helm.releaseName=own helm.skipCrds=true"},
		{source: "path: chart, helm: {values: 'a: 1', valuesObject: {b: 2}}", want: `generator=helm helm.values={"b":2}`},
		{
			source: "path: chart, helm: {parameters: [{name: a, value: '1'}, {name: b, value: '2', forceString: true}]}",
			want:   "generator=helm helm.parameters=map[a:1] helm.stringParameters=map[b:2]",
		},
		{source: "path: plain, directory: {jsonnet: {libs: [lib]}}", want: "generator=directory jsonnet.libs=[/lib]"},
		{source: "path: plain, plugin: {name: slipway, env: [{name: NAME, value: '$ARGOCD_APP_NAME-$$'}]}", want: "NAME=web-$"},
		{
			sources: values + ", {repoURL: r, path: chart, helm: {valueFiles: [$values/env/*.yaml]}}",
			want:    "generator=helm helm.valueFiles=[/.argocd-refs/values/env/prod.yaml]",
		},

		{source: "path: ../outside", want: "the path ../outside is not within the repository"},
		{source: "chart: c", want: "the chart c has no targetRevision"},
		{source: "path: chart, helm: {skipCrds: true}, kustomize: {namePrefix: a}", want: "the source has both kustomize and helm"},
		{source: "path: plain, plugin: {name: vault}", want: "the plugin vault is not slipway"},
		{
			source: "path: both, kustomize: {version: v4}",
			config: argocd.Config{"kustomize.buildOptions": ""}, want: "kustomize.version: argocd-cm has no",
		},
		{
			sources: values + ", {repoURL: r, path: chart, helm: {valueFiles: [$values/absent.yaml]}}",
			want:    "source 2: helm.valueFiles: $values/absent.yaml: no such",
		},
	} {
		spec := "source: {repoURL: r, " + c.source + "}"
		if c.sources != "" {
			spec = "sources: [" + c.sources + "]"
		}
		repository := argocd.NewRepository(files, render.Files{Tree: files}, "abc")
		server := argocd.RepoServer{Config: c.config, Repositories: fleets.OneRepository{Repository: repository}}
		requests, err := server.Requests(t.Context(), "web", decode[argocd.Spec](t, spec))
		if got := settingsOf(t, requests); got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s: got %q and %v, want %q", cmp.Or(c.source, c.sources), got, err, c.want)
		}
	}
}

func TestPlace(t *testing.T) {
	for _, c := range []struct{ sent, sourcePath, wantPath, wantSent string }{
		{"apps/web", "apps/web", "apps/web", ""},
		{".", "apps/web", "apps/web", "apps/web"},
		{"web", "./apps/web/", "apps/web", "apps"},
		{"b", "apps/web", "b", ""},
		{".", "../outside", ".", ""},
	} {
		app := render.App{Path: c.sent}
		argocd.Place(&app, c.sourcePath)
		if app.Path != c.wantPath || app.SentPath != c.wantSent {
			t.Errorf("%+v: got the path %q within %q", c, app.Path, app.SentPath)
		}
	}
}
