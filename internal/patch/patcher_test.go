package patch

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}, annotations: {team: a}, finalizers: [one, two]}
spec:
  replicas: 1
  template:
    spec:
      tolerations: [{key: old}]
      volumes: [{name: data, emptyDir: {}}, {name: model, image: {reference: "web:0"}}]
      initContainers: [{name: init, image: "host:5000/web@sha256:aa"}]
      containers:
        - {name: web, image: "web:1", args: [a], env: [{name: A, value: "1"}, {name: B, value: "2"}], ports: [{containerPort: 80}, {containerPort: 81}]}
        - {name: log, image: "weblog:1@sha256:bb"}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: edge}
spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}, {port: 80, protocol: TCP}]}
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: web-2, labels: {tier: back}}
spec: {image: web, deep: [{containers: [{name: a, image: web}, {name: b}]}], parts: [{name: a}, {name: b}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.org}
spec: {containers: [{image: web}]}
`

func parse(t testing.TB, text string) []manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("objects.yaml", []byte(text))
	testenv.Must(t, err)
	return objects
}

func printed(objects []manifest.Object) string {
	var text []byte
	for _, o := range objects {
		text = append(manifest.AppendJSON(text, o.Data), '\n')
	}
	return string(text)
}

func patched(objects []manifest.Object, namespace string, patches ...types.Patch) (string, error) {
	p := NewPatcher(objects, namespace)
	for _, patch := range patches {
		if err := p.Apply("patch.yaml", patch); err != nil {
			return "", err
		}
	}
	return printed(p.Objects()), nil
}

func patchList(t *testing.T, text string) (patches []types.Patch) {
	t.Helper()
	testenv.Must(t, yaml.UnmarshalStrict([]byte(text), &patches))
	return patches
}

// realKustomize builds the objects with more lines for the kustomization.
func realKustomize(t *testing.T, objects, lines string) string {
	t.Helper()
	testenv.Need(t, "kustomize")
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"objects.yaml": objects, "kustomization.yaml": "resources: [objects.yaml]\nsortOptions: {order: fifo}\n" + lines,
	})
	return printed(parse(t, testenv.Output(t, dir, nil, "kustomize", "build")))
}

func onWeb(rest string) string {
	return `{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, ` + rest + `}'}`
}

func onPod(spec string) string { return onWeb(`spec: {template: {spec: ` + spec + `}}`) }

func marking(target string) string {
	return `{target: ` + target + `, patch: '{apiVersion: v9, kind: Any, metadata: {name: any, namespace: any, labels: {marked: "on"}}}'}`
}

func TestPatchesAgreeWithKustomize(t *testing.T) {
	const rename = `{target: {kind: Widget}, options: {allowNameChange: true, allowKindChange: true}, patch: '{kind: Gadget, metadata: {name: new}}'}`
	for name, patches := range map[string]string{
		"scalars and null":  onWeb(`spec: {replicas: null, paused: true, strategy: {type: Recreate, gone: null}}`),
		"merged items":      onPod(`{containers: [{name: log, tty: true}, {name: new}, {name: web, args: [b], env: [{name: B, value: "3"}]}]}`),
		"deleted items":     onPod(`{containers: [{name: log, $patch: delete}, {name: absent, $patch: delete}]}`),
		"replaced map":      onWeb(`spec: {template: {$patch: replace, spec: {hostname: h}}}`),
		"replaced list":     onPod(`{containers: [{$patch: replace}, {name: only}]}`),
		"deleted list":      onPod(`{volumes: [{$patch: delete}]}`),
		"deleted map":       onWeb(`spec: {template: {$patch: delete}}`),
		"empty lists":       onPod(`{containers: [], tolerations: []}`),
		"plain list":        onPod(`{tolerations: [{key: new}]}`),
		"ports by number":   onPod(`{containers: [{name: web, ports: [{containerPort: 81, name: b}]}]}`),
		"ports by protocol": `{patch: '{apiVersion: v1, kind: Service, metadata: {name: web, namespace: edge}, spec: {ports: [{port: 53, protocol: UDP, name: u}, {port: 9, protocol: TCP}]}}'}`,
		"finalizers":        `{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, finalizers: [three, two]}}'}`,
		"custom kind":       `{patch: '{apiVersion: example.org/v1, kind: Widget, metadata: {name: web-2}, spec: {parts: [{name: b, size: 1}]}}'}`,
		"deleted object":    onWeb(`$patch: delete`),
		"two documents":     `{patch: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}\n---\napiVersion: example.org/v1\nkind: Widget\nmetadata: {name: web-2}\n$patch: delete"}`,
		"whole name":        marking(`{name: web}`),
		"name pattern":      marking(`{name: "web-.*|nothing"}`),
		"group and version": marking(`{group: apps, version: v1}`),
		"default namespace": marking(`{namespace: default}`),
		"labels":            marking(`{labelSelector: "tier in (front,back),tier!=front"}`),
		"annotations":       marking(`{annotationSelector: team}`),
		"everything":        marking(`{}`),
		"new name":          rename + "," + marking(`{name: new}`),
		"former name":       rename + "," + marking(`{name: web-2}`),
		"operations": `{target: {kind: Deployment}, patch: '[{"op": "test", "path": "/spec/replicas", "value": 1}, {"op": "copy", "from": "/spec/replicas", "path": "/spec/a~1b"},
			{"op": "move", "from": "/metadata/labels", "path": "/spec/labels"}, {"op": "remove", "path": "/metadata/finalizers/0"},
			{"op": "add", "path": "/metadata/finalizers/-", "value": "z"}, {"op": "replace", "path": "/metadata/name", "value": "other"}]'}`,
		"first annotation": `{target: {name: web}, patch: '- {op: add, path: /metadata/annotations/a, value: b}'}`,
		"no annotation":    `{target: {name: web}, patch: '- {op: add, path: /spec/a, value: b}'}`,
	} {
		t.Run(name, func(t *testing.T) {
			patches = "[" + strings.ReplaceAll(patches, "\n\t\t\t", " ") + "]"
			got, err := patched(parse(t, shop), "", patchList(t, patches)...)
			testenv.Must(t, err)
			if want := realKustomize(t, shop, "patches: "+patches); got != want || got == printed(parse(t, shop)) {
				t.Errorf("got\n%swant a change, to\n%s", got, want)
			}
		})
	}
}

func TestPatchesBeyondKustomize(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"annotations":{},"creationTimestamp":null,"name":"p","namespace":"edge"},"spec":{"containers":[{` +
		`"env":[{"name":"A","value":"1"},{"name":"A","value":"$(A)2"}],"name":"c","ports":[{"containerPort":80,"protocol":"TCP"}]}],"n":9007199254740993}}` + "\n"
	const head = `{patch: '{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: `
	for name, c := range map[string]struct{ patch, old, new string }{
		"the rest stays":      {head + `{containers: [{name: c, env: [{name: B}]}]}}'}`, `"env":[`, `"env":[{"name":"B"},`},
		"a port by number":    {head + `{containers: [{name: c, ports: [{containerPort: 80, name: w}]}]}}'}`, `80,`, `80,"name":"w",`},
		"a repeated item":     {head + `{containers: [{name: c, env: [{name: A, value: "3"}]}]}}'}`, `"1"},{"name":"A","value":"$(A)2"`, `"3"`},
		"a patch has no name": {`{target: {kind: Pod}, patch: 'spec: {o: "no"}'}`, `993`, `993,"o":"no"`},
		"operations":          {`{target: {kind: Pod}, patch: '- {op: add, path: /spec/o, value: "<"}'}`, `993`, `993,"o":"<"`},
	} {
		got, err := patched(parse(t, pod), "shop", patchList(t, "- "+c.patch)...)
		if want := strings.Replace(pod, c.old, c.new, 1); got != want {
			t.Errorf("%s: got\n%s%v, want\n%s", name, got, err, want)
		}
	}
}

func TestPatchErrors(t *testing.T) {
	const objects = shop + "---\n{apiVersion: v1, kind: Service, metadata: {name: web, namespace: core}}\n" +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}"
	onSecret := func(patch string) string { return `{target: {kind: Secret}, patch: '` + patch + `'}` }
	for patch, want := range map[string]string{
		marking(`{kind: Widget, name: web}`):                                "the target {kind: Widget, name: web} matches no object; the nearest: example.org/v1 Widget/web-2",
		marking(`{name: "("}`):                                              "target: error parsing regexp",
		marking(`{labelSelector: "a in"}`):                                  "target.labelSelector: ",
		`{patch: '{apiVersion: v2, kind: Secret, metadata: {name: s}}'}`:    "v2 Secret/s matches no object; the nearest: v1 Secret/s",
		`{patch: '{apiVersion: v1, kind: Service, metadata: {name: web}}'}`: "matches 2 objects",
		`{patch: 'spec: {}'}`:                                               "needs apiVersion, kind and metadata.name",
		`{patch: '# nothing'}`:                                              "is empty",
		`{patch: '- {op: remove, path: /a}'}`:                               "needs a target",
		`{patch: "a: b\n---\n- op: remove"}`:                                "holds both",
		onPod(`{containers: [{image: x}]}`):                                 "Deployment/web: spec.template.spec.containers: an item of the patch has no name",
		onPod(`{tolerations: [{key: old, $patch: delete}]}`):                "has no merge key",
		onPod(`{$retainKeys: [a]}`):                                         "only kubectl",
		onPod(`{$patch: remove}`):                                           "must be delete, merge or replace",
		onSecret(`hunter2`):                                                 "document 1 is a string",
		onSecret(`stringData: {key: [hunter2]}`):                            "stringData.key: is a string, and the patch has a list",
		onSecret(`- {op: test, path: /stringData/key, value: hunter2x}`):    "/stringData/key",
		onSecret(`- {op: add, path: /stringData/key/a, value: hunter2}`):    "/stringData/key/a",
		onSecret(`- {op: add, path: /a}`):                                   `operation 1: add needs "value"`,
		onSecret(`- {op: remove, path: stringData}`):                        "starts with /",
		onSecret(`- {op: set, path: /a}`):                                   "op must be",
		onSecret(`- {op: replace, path: "", value: [hunter2]}`):             "not an object",
	} {
		_, err := patched(parse(t, objects), "shop", patchList(t, "- "+patch)...)
		if err == nil || !strings.HasPrefix(err.Error(), "patch.yaml: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no secret", patch, err, want)
		}
	}
}

func TestImagesAgreeWithKustomize(t *testing.T) {
	for _, list := range []string{
		`[{name: web, newTag: "2"}]`,
		`[{name: web, newName: "other:5000/web"}, {name: weblog, newName: log}]`,
		`[{name: weblog, digest: "sha256:cc"}, {name: "host:5000/web", newTag: v2}, {name: host, newTag: never}]`,
		`[{name: web, newTag: "2", digest: "sha256:cc"}]`,
		`[{name: "web:1", newName: one}]`,
		`[{name: "web.*", newTag: all}]`,
		`[{name: web, newName: weblog}, {name: weblog, newTag: chained}]`,
	} {
		var changes []types.Image
		testenv.Must(t, yaml.UnmarshalStrict([]byte(list), &changes))
		objects := parse(t, shop)
		_, err := SetImages(objects, changes)
		testenv.Must(t, err)
		if got, want := printed(objects), realKustomize(t, shop, "images: "+list); got != want {
			t.Errorf("%s: got\n%swant\n%s", list, got, want)
		}
	}
}
