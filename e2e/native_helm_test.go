package e2e

import "github.com/slipway/slipway/internal/testenv"

var helmFiles = map[string]string{
	"app/Chart.yaml":         chartFile("probe"),
	"app/values.yaml":        "size: 1\nbig: 10000000\nimage: {name: web, tag: old}\nhosts: [a, b]\n",
	"app/values.schema.json": `{"properties": {"size": {"type": "integer"}}}`,
	"app/templates/probe.yaml": testenv.ConfigMap("probe") + `data:
  values: {{ toJson .Values | quote }}
  big: {{ printf "%T %v" .Values.big .Values.big | quote }}
  release: {{ toJson .Release | quote }}
  kube: {{ toJson .Capabilities.KubeVersion | quote }}
  apis: "{{ range list "apps/v1" "monitoring.coreos.com/v1" "toys.example/v1/Toy" }}{{ $.Capabilities.APIVersions.Has . }} {{ end }}"
`,
	"app/templates/test.yaml": testenv.ConfigMap("test") + "  annotations: {helm.sh/hook: test}\n",
	"app/templates/hook.yaml": testenv.ConfigMap("hook") + "  annotations: {helm.sh/hook: pre-install}\n",
	"app/crds/toy.yaml":       "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: toys.toys.example}\n",
	"app/env/a.yaml":          "image: {tag: a}\nhosts: [c]\n",
	"app/env/b.yaml":          "image: {tag: b}\nbig: 20000000\n",
	"app/env/a/deep.yaml":     "image: {tag: deep}\n",
	"app/shop.yaml":           "image: null\n",
	"app/motd.txt":            "one, two\nthree\n",
	"common/values.yaml":      "size: 3\n",
}

func valueFilesCase(name string, expect expectation, files ...string) parity {
	return parity{name: name, expect: expect, settings: all(listParam("helm.valueFiles", files...)), native: all(helmValueFiles.text(files...))}
}

func parametersCase(name string, expect expectation, values pairs) parity {
	return parity{name: name, expect: expect, settings: all(mapParam("helm.parameters", values)), native: all(helmParameters.pairs(values))}
}

var (
	stringValues = pairs{"big": "5", "on": "true", "revision": "$ARGOCD_APP_REVISION_SHORT"}
	fileValues   = pairs{"motd": "motd.txt", "image.tag": "/common/values.yaml"}

	stringParametersCase = parity{
		name:     "stringParameters",
		settings: all(mapParam("helm.stringParameters", stringValues)), native: all(helmParameters.pairs(stringValues, entryForceString.on())),
	}
	fileParametersCase = parity{
		name:     "fileParameters",
		settings: all(mapParam("helm.fileParameters", fileValues)), native: all(helmFileParameters.pairs(fileValues)),
	}
	valuesCase = textCase("helm.values", helmValues, "{image: {tag: inline}, big: 30000000, on: yes, mode: 0644, hosts: null, raw: $ARGOCD_APP_NAME}", changed)
)

var helmCases = []parity{
	{name: "nothing set", expect: unchanged},
	{name: "an Application in another namespace", appName: "team_store"},
	textCase("helm.releaseName", helmReleaseName, "other", changed),
	textCase("helm.releaseName", helmReleaseName, "Not_DNS", refused("must be a lower-case DNS name", "invalid release name")),
	textCase("helm.namespace", helmNamespace, "other", changed),
	textCase("helm.kubeVersion", helmKubeVersion, "1.29", changed),
	textCase("helm.kubeVersion", helmKubeVersion, "v1.30.4-eks-a1b2", changed),
	textCase("helm.kubeVersion", helmKubeVersion, "latest", refused("is no Kubernetes version", "could not parse kubernetes version")),
	textCase("helm.version", helmVersion, "v3", unchanged),
	listCase("helm.apiVersions", helmAPIVersions, changed, "toys.example/v1/Toy"),
	flagCase("helm.skipCrds", helmSkipCRDs, changed),
	flagCase("helm.skipTests", helmSkipTests, changed),
	flagCase("helm.passCredentials", helmPassCredentials, unchanged),

	valueFilesCase("the last file wins", changed, "env/b.yaml", "env/a.yaml"),
	valueFilesCase("a repeated file", changed, "env/a.yaml", "env/b.yaml", "env/a.yaml"),
	valueFilesCase("a file from the root", changed, "/common/values.yaml"),
	valueFilesCase("a file above the app", changed, "../common/values.yaml"),
	valueFilesCase("a variable in a file's name", changed, "$ARGOCD_APP_NAME.yaml"),
	valueFilesCase("a glob", changed, "env/*.yaml"),
	valueFilesCase("a deep glob", changed, "env/**/*.yaml"),
	valueFilesCase("a file that a glob also matches", changed, "env/*.yaml", "env/a.yaml"),
	valueFilesCase("a file outside the repository", refused("leads outside the repository", "outside repository root"), "../../values.yaml"),
	valueFilesCase("a missing file", refused("app/none.yaml: no such file", "app/none.yaml: no such file"), "none.yaml"),
	valueFilesCase("missing files", changed, "none.yaml", "none/*.yaml", "env/a.yaml").with(flagCase("helm.ignoreMissingValueFiles", helmIgnoreMissingValueFiles, changed)),

	valuesCase,
	{
		name:     "valuesObject",
		settings: all(textParam("helm.valuesObject", `{"big": 30000000, "ratio": 0.5, "image": {"tag": null}}`)),
		native:   all(helmValuesObject.of(only.text(`{"big": 30000000, "ratio": 0.5, "image": {"tag": null}}`))),
	},
	parametersCase("typed parameters", changed, pairs{"big": "40000000", "on": "true", "zero": "007", "ratio": "1.5", "image.name": "null", "empty": ""}),
	parametersCase("commas and lists", changed, pairs{"text": "a,b,,c", "escaped": `a\,b`, "list": "{x,y}", "hosts[1]": "z", `dotted\.key`: "k=v"}),
	parametersCase("variables", changed, pairs{"from": "${ARGOCD_APP_SOURCE_PATH}@$ARGOCD_APP_REVISION in $ARGOCD_APP_PROJECT_NAME"}),
	parametersCase("against the schema", refused("'/size': got string", "'/size': got string"), pairs{"size": "large"}),
	parametersCase("against the schema", changed, pairs{"size": "large"}).with(flagCase("helm.skipSchemaValidation", helmSkipSchemaValidation, changed)),
	stringParametersCase,
	fileParametersCase,
	valueFilesCase("a file", changed, "env/b.yaml").with(valuesCase).
		with(parametersCase("parameters", changed, pairs{"big": "6", "image.tag": "set", "mode": "1"})).with(stringParametersCase).with(fileParametersCase),
}
