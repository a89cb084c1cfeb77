package fleet_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func TestSecretsInObjects(t *testing.T) {
	const (
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
		secret    = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n"
	)
	for name, c := range map[string]struct{ secrets, object, want string }{
		"inside text":         {"swordfish", configMap + "data: {url: 'db://swordfish@host'}", "url: db://(hidden)@host\n"},
		"as a key":            {"swordfish", configMap + "data: {swordfish: admin}", "  (hidden): admin\n"},
		"inside other base64": {"swordfish", configMap + "data: {header: Basic YTpzd29yZGZpc2g=}", "header: Basic (hidden)\n"},
		"as a number":         {"54321", configMap + "spec: {port: 54321}", "port: (hidden)\n"},
		"too short to find":   {"abc", configMap + "data: {k: abc}", "k: abc\n"},
		"of several lines": {
			"first\nb\nlast", configMap + `data: {k: "before\nfirst\nb\nlast\n"}`, "before\n    (hidden)\n    (hidden)\n    (hidden)\n",
		},
		"pasted as YAML": {
			"bob: x\nusers:\n- al", configMap + "data: {bob: x, users: [al]}", "data:\n  (hidden): (hidden)\n  (hidden):\n  - (hidden)\n",
		},
		"pasted into a spec": {"replicas: 2\nspec:", configMap + "spec: {replicas: 2}", "spec:\n  replicas: (hidden)\n"},
		"a Secret's data": {
			"", secret + "data: {k: YQ==}\nstringData: {l: 7}",
			"k: \"(hidden)\"\nkind: Secret\nmetadata:\n  name: a\nstringData:\n  l: \"(hidden)\"\n",
		},
		"a Secret's last applied state": {
			"", secret + "  annotations: {kubectl.kubernetes.io/last-applied-configuration: plain}", "configuration: \"(hidden)\"\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			// Another app decrypts the values, as a parent does for its children.
			files := memory.Tree{fleets.Root: app("web", "web") + app("vault", "vault"), "web/a.yaml": c.object, "vault/a.yaml": cm("v")}
			f := fleets.Load(t, files.With(memory.Tree{"vault/secrets.txt": c.secrets}), fleet.Options{})
			objects, err := f.Apps[0].Output.Objects()
			testenv.Must(t, err)
			if got := fleet.Display(string(manifest.AppendYAML(nil, objects[0].Data()))); !strings.Contains(got, c.want) {
				t.Errorf("got:\n%s\nwant in it:\n%s", got, c.want)
			}
		})
	}
}
