package argocd_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

func TestAllowsSource(t *testing.T) {
	for _, c := range []struct {
		patterns, url string
		want          bool
	}{
		{"*", "https://git.example/a/b", true},
		{"https://git.example/a/*", "https://GIT.example/a/b.git", true},
		{"https://git.example/*", "https://git.example/a/b", false},
		{"https://git.example/**", "https://git.example/a/b", true},
		{"git@git.example:a/*", "ssh://git@git.example/a/b", true},
		{"* !https://git.example/a/*", "https://git.example/a/b", false},
		{"", "https://git.example/a/b", false},
	} {
		if got := (argocd.Project{SourceRepos: strings.Fields(c.patterns)}).AllowsSource(c.url); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAllowsDestination(t *testing.T) {
	shop := argocd.Destination{Name: "north", Server: "https://north", Namespace: "shop"}
	for rules, want := range map[string]bool{
		"{name: north, namespace: shop}":                                   true,
		"{server: 'https://*', namespace: 'sh*'}":                          true,
		"{name: south, namespace: '*'}":                                    false,
		"{name: north, namespace: bank}":                                   false,
		"{server: '*', namespace: '*'}, {server: '*', namespace: '!shop'}": false,
		"{server: '*', namespace: '!bank'}":                                true,
	} {
		if got := decode[argocd.Project](t, "destinations: ["+rules+"]").AllowsDestination(shop); got != want {
			t.Errorf("%s: got %v", rules, got)
		}
	}
}

func TestRefusedBy(t *testing.T) {
	role := manifest.Object{Data: manifest.Map{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role"}}
	const all = "[{group: '*', kind: '*'}]"
	for _, c := range []struct {
		project    string
		namespaced bool
		want       string
	}{
		{"{}", true, ""},
		{"{}", false, "clusterResourceWhitelist"},
		{"namespaceResourceWhitelist: []", true, "namespaceResourceWhitelist"},
		{"namespaceResourceBlacklist: [{group: 'rbac.*', kind: Role}]", true, "namespaceResourceBlacklist"},
		{"namespaceResourceBlacklist: [{group: '', kind: '*'}]", true, ""},
		{"clusterResourceWhitelist: " + all, false, ""},
		{"{clusterResourceWhitelist: " + all + ", clusterResourceBlacklist: " + all + "}", false, "clusterResourceBlacklist"},
	} {
		if got := decode[argocd.Project](t, c.project).RefusedBy(role, c.namespaced); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestBuildOptions(t *testing.T) {
	configMap := func(options string) []manifest.Object {
		yaml := "{kind: ConfigMap, metadata: {name: argocd-cm}, data: {kustomize.buildOptions: '" + options + "'}}"
		return []manifest.Object{{Data: decode[manifest.Map](t, yaml)}}
	}
	for _, c := range []struct {
		settings     []manifest.Object
		need         string
		fails, warns bool
	}{
		{need: "--enable-helm"},
		{need: "--load-restrictor", warns: true},
		{settings: configMap(""), need: "--enable-helm", fails: true},
		{settings: configMap("--enable_helm"), need: "--enable-helm"},
		{settings: configMap("--load-restrictor=LoadRestrictionsRootOnly"), need: "--load-restrictor", fails: true},
		{settings: append(configMap("--load-restrictor LoadRestrictionsNone"), configMap("")...), need: "--load-restrictor"},
	} {
		warned := false
		err := argocd.ReadConfig(c.settings).Admit(argocd.Request{}, &render.Result{Needs: []string{c.need}}, func(string) { warned = true })
		if (err != nil) != c.fails || warned != c.warns {
			t.Errorf("%+v: got %v, and warned is %v", c, err, warned)
		}
	}
}
