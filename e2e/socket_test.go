package e2e

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// viaSocket sends an app whose source is viaSlipway to a sidecar, as the repo-server would.
func viaSocket(t testing.TB, server *sidecar.Server, a app) (objects, error) {
	t.Helper()
	revision := headOf(t, a.repo)
	manifests, err := server.Generate(t.Context(), sidecar.App{
		Archive: sidecar.Pack(sidecar.ReadDir(t, a.repo)...),
		Path:    a.path,
		Env: map[string]string{
			"ARGOCD_APP_NAME":                   cmp.Or(a.name, appName),
			"ARGOCD_APP_NAMESPACE":              appNamespace,
			"ARGOCD_APP_REVISION":               revision,
			"ARGOCD_APP_REVISION_SHORT":         revision[:7],
			"ARGOCD_APP_REVISION_SHORT_8":       revision[:8],
			"ARGOCD_APP_SOURCE_REPO_URL":        a.url(),
			"ARGOCD_APP_SOURCE_TARGET_REVISION": "HEAD",
			"ARGOCD_APP_PARAMETERS":             parametersJSON(t, a.source.get(sourcePlugin)),
			"KUBE_VERSION":                      kubeVersion,
			"KUBE_API_VERSIONS":                 clusterAPI,
		},
	})
	return parseObjects(t, strings.Join(manifests, "\n")), err
}

// parametersJSON returns ARGOCD_APP_PARAMETERS for an ApplicationSourcePlugin.
func parametersJSON(t testing.TB, source message) string {
	type parameter struct {
		Name   string   `json:"name"`
		String *string  `json:"string,omitempty"`
		Array  []string `json:"array,omitempty"`
		Map    pairs    `json:"map,omitempty"`
	}
	var parameters []parameter
	for _, m := range source.all(pluginParameters) {
		p := parameter{Name: string(m.get(parameterName)), Map: pairs{}}
		for _, text := range m.all(parameterString) {
			p.String = new(string(text))
		}
		for _, item := range m.get(parameterArray).all(only) {
			p.Array = append(p.Array, string(item))
		}
		for _, entry := range m.get(parameterMap).all(only) {
			p.Map[string(entry.get(entryKey))] = string(entry.get(entryValue))
		}
		parameters = append(parameters, p)
	}
	text, err := json.Marshal(parameters)
	testenv.Must(t, err)
	return string(text)
}
