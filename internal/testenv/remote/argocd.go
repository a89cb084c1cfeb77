package remote

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// ArgoCDToken is the only token that StartArgoCD's server accepts.
const ArgoCDToken = "argo-sesame"

// LiveApp is an Application of StartArgoCD's server.
type LiveApp struct {
	// Definition is the Application in YAML. Unless it has a status, the controller has compared it at Revision.
	Definition, Revision string
	// Manifests is the YAML that the server renders for the app.
	Manifests string
}

// StartArgoCD returns a server that answers as Argo CD's REST API does, for cases that are hard to set up in the
// real server. It masks no Secret and adds no tracking mark; the tests in e2e have the real server's answers.
func StartArgoCD(t testing.TB, options Options, apps ...LiveApp) *Server {
	answers := map[string]string{
		"/api/version":             `{"Version": "v3.5.1+abc1234"}`,
		"/api/v1/session/userinfo": `{"loggedIn": true}`,
		"/api/v1/settings":         `{"controllerNamespace": "argocd", "trackingMethod": "annotation"}`,
		"/api/v1/settings/plugins": `{"plugins": [{"name": "slipway"}]}`,
		"/api/v1/repositories":     `{"items": null}`,
		"/api/v1/projects": `{"items": [{"metadata": {"name": "default", "namespace": "argocd"},
			"spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}}]}`,
		"/api/v1/clusters": `{"items": [{"name": "in-cluster", "server": "https://kubernetes.default.svc",
			"info": {"serverVersion": "v1.33.2", "apiVersions": ["apps/v1", "v1"]}}]}`,
	}
	var items []manifest.Value
	for _, app := range apps {
		definition := parse(t, app.Definition)[0]
		manifest.Fields(definition.Data, "metadata")["namespace"] = "argocd"
		if definition.Data["status"] == nil {
			definition.Data["status"] = manifest.Map{"sync": manifest.Map{"revision": app.Revision, "comparedTo": definition.Data["spec"]}}
		}
		items = append(items, definition.Data)
		var texts []string
		for _, o := range parse(t, app.Manifests) {
			texts = append(texts, string(manifest.AppendJSON(nil, o.Data)))
		}
		list, err := json.Marshal(texts)
		testenv.Must(t, err)
		answers["/api/v1/applications/"+definition.Name()+"/manifests"] = fmt.Sprintf(`{"manifests": %s}`, list)
	}
	answers["/api/v1/applications"] = string(manifest.AppendJSON(nil, manifest.Map{"items": items}))

	s := Start(t, options)
	s.Forward(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isLoggedIn := r.Header.Get("Authorization") == "Bearer "+ArgoCDToken || strings.Contains(r.Header.Get("Cookie"), ArgoCDToken)
		switch answer, isKnown := answers[r.URL.Path]; {
		case r.Method != http.MethodGet:
			t.Errorf("%s %s is not a read", r.Method, r.URL)
		case !isKnown:
			http.NotFound(w, r)
		case !isLoggedIn && r.URL.Path != "/api/version":
			http.Error(w, `{"code": 16, "message": "invalid session"}`, http.StatusUnauthorized)
		default:
			fmt.Fprint(w, answer)
		}
	}))
	return s
}

func parse(t testing.TB, text string) []manifest.Object {
	objects, err := manifest.Parse("the test's YAML", []byte(text))
	testenv.Must(t, err)
	return objects
}
