package e2e

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/testenv"
)

// gitServer has TestVerify's repository and charts. Both renderers reach it as their HTTP proxy, so that no commit or answer holds a port.
const gitServer = "http://git-server.test"

const verifiedWorkload = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {app.kubernetes.io/instance: own}
spec:
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers: [{name: web, image: {{ .Values.image | quote }}}]
`

const verifiedRandomValues = `apiVersion: v1
kind: ConfigMap
metadata: {name: random}
data:
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
  hasArgo: {{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/AppProject" | quote }}
  branch: {{ .Values.branch | quote }}
  settings: |
    auth = on
    salt = {{ randAlphaNum 16 }}
---
apiVersion: v1
kind: Secret
metadata: {name: random}
data: {password: {{ randAlphaNum 16 | b64enc }}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate-{{ randAlpha 5 | lower }}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: "migrate:1"}]}}}
`

func verifiedFiles() map[string]string {
	return withNullChart(map[string]string{
		"plain/a.yaml": testenv.ConfigMap("plain") + "---\n" +
			"{apiVersion: v1, kind: Secret, metadata: {name: plain, labels: {}}, stringData: {word: tangerine}, data: {other: YQ==}}\n---\n" +
			"{apiVersion: example.test/v1, kind: Gauge, metadata: {name: plain, annotations: null}, spec: {level: 1.0, scale: 1e3}}\n",
		"base/kustomization.yaml":    "resources: [a.yaml]\nconfigMapGenerator: [{name: generated, literals: [a=b]}]\n",
		"base/a.yaml":                testenv.ConfigMap("base"),
		"web/Chart.yaml":             chartFile("web"),
		"web/values.yaml":            "image: web:1\n",
		"web/templates/web.yaml":     verifiedWorkload,
		"random/Chart.yaml":          chartFile("random"),
		"random/templates/all.yaml":  verifiedRandomValues,
		"values/db.yaml":             "suffix: -blue\n",
		"children/child.yaml":        verifiedApp("child", inGit("base", "kustomize: {namePrefix: child-}")),
		"patched/kustomization.yaml": "resources: []\nnamePrefix: eu-\n",
	}, "patched")
}

func inGit(path, fields string) string {
	return fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: %s, %s}", gitServer+"/shop.git", path, fields)
}

func verifiedApp(name, fields string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec: {project: default, destination: {name: in-cluster, namespace: %[1]s}, %s}
`, name, fields)
}

// verifiedAppCount counts the child that the app named parent creates.
const verifiedAppCount = 10

func verifiedApps() string {
	chart := fmt.Sprintf("repoURL: %q, chart: db, targetRevision: 1.x", gitServer)
	values := fmt.Sprintf("repoURL: %q, targetRevision: main, ref: values", gitServer+"/shop.git")
	return strings.Join([]string{
		verifiedApp("plain", inGit("plain", "")),
		verifiedApp("kustomized", inGit("base", "")),
		verifiedApp("helm", inGit("web", "")),
		verifiedApp("random", inGit("random", "helm: {parameters: [{name: branch, value: $ARGOCD_APP_SOURCE_TARGET_REVISION}]}")),
		verifiedApp("chart", "source: {"+chart+"}"),
		verifiedApp("two-sources", "sources: [{"+chart+", helm: {valueFiles: [$values/values/db.yaml]}}, {"+values+"}]"),
		verifiedApp("parent", inGit("children", "")+", syncPolicy: {automated: {}}"),
		verifiedApp("lovely-web", inGit("web", "plugin: {name: lovely}")),
		verifiedApp("lovely-patched", inGit("patched", "plugin: {name: lovely}")),
	}, "")
}

// verifiedSettings has an account that may not read the app named child, and a second cluster with a login in three places.
const verifiedSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  accounts.reader: apiKey
  kustomize.buildOptions: --enable-helm
  resource.customizations.ignoreDifferences.apps_Deployment: "jsonPointers: [/spec/replicas]"
  resource.customizations.health.example.test_Gauge: "return {status = 'Healthy'}"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-rbac-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  policy.csv: |
    p, reader, applications, get, */*, allow
    p, reader, applications, get, default/child, deny
    p, reader, clusters, get, *, allow
---
apiVersion: v1
kind: Secret
metadata:
  name: north
  labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}
  annotations:
    external_secrets_namespace: secrets
    datadog_api_key: credential-one
    kapp.k14s.io/original: '{"stringData": {"config": "credential-two"}}'
stringData: {name: north, server: "https://127.0.0.1:1", config: '{"bearerToken": "credential-three"}'}
---
apiVersion: v1
kind: Secret
metadata: {name: scoped, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: "http://127.0.0.1:1/scoped.git", project: default, username: user, password: credential-four}
`
