package mask

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func TestAllThatIsMeantToBeASecretIsHidden(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for name, c := range map[string]struct{ object, want string }{
		"data and stringData":       {secret + "data: {k: hunter2}\nstringData: {l: hunter2}", `  k: "(hidden)"`},
		"a misspelt field":          {secret + "stringdata: {k: hunter2}", "stringdata:\n  k: \"(hidden)\""},
		"a stray key":               {secret + "stringData:\npassword: hunter2", `password: "(hidden)"`},
		"a stray key in metadata":   {"{kind: Secret, metadata: {name: a, password: hunter2}}", "name: a"},
		"data that is no map":       {secret + "data: [hunter2]", `data: "(hidden)"`},
		"another group":             {"{apiVersion: core/v1, kind: Secret, data: {k: hunter2}}", "apiVersion: core/v1"},
		"a kind in lower case":      {"{apiVersion: v1, kind: secret, data: {k: hunter2}}", "kind: secret"},
		"a misspelt kind":           {"{apiVersion: v1, kind: Secrets, stringData: {k: hunter2}}", "kind: Secrets"},
		"a line of an env file":     {secret + "data: {A: YQ==, 'B: hunter2': ''}", `A: "(hidden)"`},
		"a line of base64 as a key": {secret + "data: {EMPTY_ONE: '', aHVudGVyMhunter2: PQ==}", `EMPTY_ONE: "(hidden)"`},
		"the last applied state": {
			"{kind: Secret, metadata: {annotations: {team: a, kubectl.kubernetes.io/last-applied-configuration: hunter2}}}", "team: a",
		},
		"an operator's Secret": {"{apiVersion: aws.example/v1, kind: Secret, spec: {region: north}, data: {k: hunter2}}", "region: north"},
		"inside an object":     {"{kind: Template, objects: [{kind: Secret, stringData: {k: hunter2}}]}", `k: "(hidden)"`},
		"inside a text": {
			"kind: ConfigMap\ndata:\n  all: |\n    kind: Secret\n    stringData:\n      k: hunter2\n    type: a\n    ---\n    data: {k: public}\n",
			"stringData: (hidden)\n    type: a\n    ---\n    data: {k: public}",
		},
		"after a blank line in a text": {
			`{kind: A, patch: "kind: Secret\nstringData:\n  k: a\n\n  l: hunter2\n\ntype: a\n"}`, "stringData: (hidden)\n\n  type: a",
		},
		"after a comment in a text": {
			`{kind: A, patch: "kind: Secret\nstringData:\n# k: hunter2\n  l: hunter2\n# m: hunter2\ntype: a\n"}`, "(hidden)\n  type: a",
		},
		"after a template's action in a text": {
			`{kind: A, text: "items:\n- kind: Secret\n  data:\n{{- if .on }}\n    k: hunter2\n{{- end }}\nport: 80\n"}`, "(hidden)\n  port: 80",
		},
		"JSON with no indentation in a text": {
			`{kind: A, text: "{\n\"data\": {\n\"k\": \"hunter2\"\n},\n\"kind\": \"Secret\"\n}\n"}`, `"kind": "Secret"`,
		},
		"a stray key or a list in a text": {
			`{kind: A, text: "kind: Secret\ndata:\n- hunter2\nstringData:\nk: hunter2\nmetadata: {name: a}\n"}`, "metadata: {name: a}",
		},
		"other values in a text": {
			`{kind: A, values: "tls: {kind: Secret}\ndata:\n  k: hunter2\nreplicas: 3\n"}`, "(hidden)\n  replicas: 3",
		},
		"a text with CRLF":         {`{kind: A, text: "kind: Secret\r\ndata:\r\n\r\n  k: hunter2\r\ntype: a\r\n"}`, "type: a"},
		"a reference is no Secret": {"{kind: Gateway, refs: [{kind: Secret, name: tls}]}", "name: tls"},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := manifest.Parser{}.Documents("a.yaml", []byte(c.object))
			testenv.Must(t, err)
			object := manifest.Fields(documents[0])
			Secrets(object)
			if got := Display(string(manifest.AppendYAML(nil, object))); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
				t.Errorf("got:\n%s\nwant in it:\n%s", got, c.want)
			}
		})
	}
}
