package e2e

import "fmt"

const watchedNamespaces = "team-*"

// controllerSettings is shared by all the cases. Its two clusters are the test's own API server, under other names.
const controllerSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  globalProjects: "[{projectName: global, labelSelector: {matchLabels: {global: 'yes'}}}]"
  resource.exclusions: |
    - {apiGroups: [""], kinds: [LimitRange]}
    - {apiGroups: [rbac.*], kinds: [Role], clusters: ["https://kubernetes.*"]}
    - {kinds: [Service*]}
  resource.inclusions: "[{apiGroups: [''], kinds: [ConfigMap], clusters: ['https://localhost:6443']}]"
  resource.customizations: |
    ConfigMap: {ignoreDifferences: "jsonPointers: [/data/legacy]"}
    apps/Deployment: {ignoreDifferences: "jsonPointers: [/spec/revisionHistoryLimit]"}
  resource.customizations.ignoreDifferences.apps_Deployment: "jqPathExpressions: [.spec.minReadySeconds]"
  resource.customizations.ignoreDifferences.all: "jsonPointers: [/metadata/labels/everywhere]"
  resource.compareoptions: "ignoreAggregatedRoles: true"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cmd-params-cm}
data: {application.namespaces: "` + watchedNamespaces + `"}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: global}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["*"]
  namespaceResourceBlacklist: [{group: "", kind: ServiceAccount}]
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: northern}
spec:
  sourceRepos: ["*"]
  destinations: [{name: in-cluster, namespace: "*"}]
  permitOnlyProjectScopedClusters: true
---
apiVersion: v1
kind: Secret
metadata: {name: cluster-north, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData:
  name: north
  server: https://127.0.0.1:6443/
  project: northern
  namespaces: "north, bank"
  config: '{"bearerToken": "TOKEN", "tlsClientConfig": {"insecure": true}}'
---
apiVersion: v1
kind: Secret
metadata: {name: cluster-south, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData:
  name: south
  server: https://localhost:6443
  config: '{"bearerToken": "TOKEN", "tlsClientConfig": {"insecure": true}}'
`

// caseObject returns the YAML of a case's object, with extra metadata fields and extra lines.
func caseObject(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: NAME, %s}\n%s\n", apiVersion, kind, metadata, rest)
}

func caseConfigMap(metadata string) string {
	return caseObject("v1", "ConfigMap", metadata, "data: {a: '111'}")
}

func casePod(annotations string) string {
	return caseObject("v1", "Pod", "annotations: {"+annotations+"}", "spec: {containers: [{name: a, image: registry.example/a:111}]}")
}

func repositorySecret(secretType, project, namespace string) string {
	metadata := fmt.Sprintf("{name: repo-NAME, namespace: %s, labels: {argocd.argoproj.io/secret-type: %s}}", namespace, secretType)
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: %s\nstringData: {url: 'REPO', project: %s}", metadata, project)
}

const (
	noSources = "sourceRepos: []"
	noPods    = "namespaceResourceBlacklist: [{group: '', kind: Pod}]"
	onlyShop  = "destinations: [{name: in-cluster, namespace: shop}]"
)

var (
	plainMap       = caseConfigMap("")
	clusterRole    = caseObject("rbac.authorization.k8s.io/v1", "ClusterRole", "", "")
	serviceAccount = caseObject("v1", "ServiceAccount", "", "")

	sourceRefused      = refusal{"repoURL: file:///tmp/cases/repository is not in the sourceRepos", "is not permitted in project"}
	destinationRefused = refusal{"is not in the destinations", "do not match any of the allowed destinations"}
	namespaceRefused   = refusal{"metadata.namespace: team-a is not in the sourceNamespaces", "is not permitted to use project"}
)

func kindRefused(list string) refusal {
	return refusal{"kind: the " + list, "is not permitted in project"}
}

var projectCases = []controllerCase{
	{name: "allowed", object: plainMap},
	{name: "source-listed", object: plainMap, project: "sourceRepos: ['REPO.git']"},
	{name: "source-glob", object: plainMap, project: "sourceRepos: ['file:///**']"},
	{name: "source-shallow-glob", object: plainMap, project: "sourceRepos: ['file:///*']", refusal: sourceRefused},
	{name: "source-denied", object: plainMap, project: "sourceRepos: ['*', '!file:///**']", refusal: sourceRefused},
	{name: "source-scoped", object: plainMap, project: noSources, secrets: repositorySecret("repository", "NAME", "argocd")},
	{
		name: "source-scoped-to-another", object: plainMap, project: noSources,
		secrets: repositorySecret("repository", "another", "argocd"), refusal: sourceRefused,
	},
	{
		name: "source-scoped-outside", object: plainMap, project: noSources,
		secrets: repositorySecret("repository", "NAME", "team-a"), refusal: sourceRefused,
	},
	{
		name: "source-credentials", object: plainMap, project: noSources,
		secrets: repositorySecret("repo-creds", "NAME", "argocd"), refusal: sourceRefused,
	},
	{name: "source-from-global", object: plainMap, project: noSources, projectLabels: "global: 'yes'"},
	{name: "source-not-selected", object: plainMap, project: noSources, projectLabels: "global: 'no'", refusal: sourceRefused},

	{
		name: "cluster-by-server", object: plainMap, project: onlyShop,
		spec: "destination: {server: 'https://kubernetes.default.svc/', namespace: shop}",
	},
	{
		name: "cluster-not-listed", object: plainMap, project: onlyShop,
		spec: "destination: {name: south, namespace: shop}", refusal: destinationRefused,
	},
	{name: "cluster-denied", object: plainMap, project: "destinations: [{server: '*', namespace: '!sh*'}]", refusal: destinationRefused},
	{name: "cluster-scoped", object: plainMap, spec: "project: northern, destination: {name: north, namespace: bank}"},
	{
		name: "cluster-scoped-namespace", object: plainMap,
		spec: "project: northern, destination: {name: north, namespace: shop}", refusal: destinationRefused,
	},
	{
		name: "cluster-not-scoped", object: plainMap, spec: "project: northern",
		refusal: refusal{"has permitOnlyProjectScopedClusters", destinationRefused.peer},
	},
	{name: "cluster-of-another-project", object: plainMap, spec: "destination: {name: north, namespace: north}"},
	{
		name: "cluster-unknown-name", object: plainMap, spec: "destination: {name: west, namespace: shop}",
		refusal: refusal{"west is not among Argo CD's clusters", "no clusters with this name"},
	},
	{
		name: "cluster-unknown-server", object: plainMap, spec: "destination: {server: 'https://127.0.0.1:1', namespace: shop}",
		refusal: refusal{"is not among Argo CD's clusters", "not found"},
	},
	{
		name: "cluster-twice", object: plainMap, spec: "destination: {name: south, server: 'https://localhost:6443', namespace: shop}",
		refusal: refusal{"either a name or a server", "both name and server"},
	},
	{
		name: "cluster-missing", object: plainMap, spec: "destination: {namespace: shop}",
		refusal: refusal{"either a name or a server", "server missing"},
	},

	{name: "app-namespace-glob", object: plainMap, appNamespace: "team-a", project: "sourceNamespaces: ['team-?']"},
	{name: "app-namespace-regexp", object: plainMap, appNamespace: "team-a", project: "sourceNamespaces: ['/-[a]$/']"},
	{name: "app-namespace-lookahead", object: plainMap, appNamespace: "team-a", project: "sourceNamespaces: ['/^(?!team-b)/']"},
	{
		name: "app-namespace-lacking", object: plainMap, appNamespace: "team-a",
		project: "sourceNamespaces: [team-b]", refusal: namespaceRefused,
	},
	{name: "app-namespace-of-global", object: plainMap, appNamespace: "team-a", projectLabels: "global: 'yes'", refusal: namespaceRefused},
	{
		name: "app-namespace-unwatched", object: plainMap, appNamespace: "elsewhere", project: "sourceNamespaces: ['*']", noAnswer: true,
		refusal: refusal{"elsewhere is not in application.namespaces", "has not looked"},
	},

	{name: "kind-denied", object: casePod(""), project: noPods, refusal: kindRefused("namespaceResourceBlacklist")},
	{name: "kind-denied-test", object: casePod("helm.sh/hook: test"), project: noPods},
	{name: "kind-denied-skip", object: casePod("argocd.argoproj.io/hook: Skip"), project: noPods},
	{name: "kind-denied-on-delete", object: casePod("helm.sh/hook: post-delete"), project: noPods},
	{
		name: "kind-denied-hook", object: casePod("helm.sh/hook: pre-install"),
		project: noPods, refusal: kindRefused("namespaceResourceBlacklist"),
	},
	{
		name: "kind-denied-by-global", object: serviceAccount, projectLabels: "global: 'yes'",
		refusal: kindRefused("namespaceResourceBlacklist"),
	},
	{name: "kind-denied-excluded", object: limitRange, project: "namespaceResourceBlacklist: [{group: '*', kind: '*'}]"},
	{
		name: "kind-empty-list", object: plainMap,
		project: "namespaceResourceWhitelist: []", refusal: kindRefused("namespaceResourceWhitelist"),
	},
	{
		name: "kind-of-cluster", object: clusterRole,
		project: "clusterResourceWhitelist: []", refusal: kindRefused("clusterResourceWhitelist"),
	},
	{name: "kind-named", object: clusterRole, project: "clusterResourceWhitelist: [{group: 'rbac.*', kind: '*', name: 'kind-*'}]"},
	{
		name: "kind-named-denied", object: clusterRole, project: "clusterResourceBlacklist: [{group: '*', kind: '*', name: NAME}]",
		refusal: kindRefused("clusterResourceBlacklist"),
	},

	{
		name: "namespace-denied", object: caseConfigMap("namespace: bank"), project: onlyShop,
		refusal: refusal{"metadata.namespace: bank is not in the destinations", "namespace bank is not permitted"},
	},
	{name: "namespace-stray", object: caseObject("rbac.authorization.k8s.io/v1", "ClusterRole", "namespace: bank", ""), project: onlyShop},
	{
		name: "namespace-missing", object: plainMap, spec: "destination: {name: in-cluster}",
		refusal: refusal{"metadata.namespace: is missing", "is missing"},
	},
}
