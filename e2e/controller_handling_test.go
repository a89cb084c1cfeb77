package e2e

// immutableMap cannot take its edit unless a sync makes it anew.
func immutableMap(annotations string) string {
	return caseObject("v1", "ConfigMap", "annotations: {"+annotations+"}", "immutable: true\ndata: {a: '111'}")
}

func mapWithOptions(options string) string {
	return immutableMap(optionsAnnotation + "'" + options + "'")
}

func caseDeployment(metadata, spec string) string {
	return caseObject("apps/v1", "Deployment", metadata, "spec:\n  selector: {matchLabels: {a: b}}\n  "+spec)
}

// podTemplate is the field of a Deployment whose container has these variables.
func podTemplate(env string) string {
	return "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: registry.example/a, env: [" + env + "]}]}}\n  "
}

const (
	optionsAnnotation = "argocd.argoproj.io/sync-options: "
	hookAnnotation    = "argocd.argoproj.io/hook: "
	toSouth           = "destination: {name: south, namespace: shop}"
)

var (
	limitRange     = caseObject("v1", "LimitRange", "labels: {a: '111'}", "spec: {limits: []}")
	namespacedRole = caseObject("rbac.authorization.k8s.io/v1", "Role", "labels: {a: '111'}", "")
)

var handlingCases = []controllerCase{
	{name: "ordinary", object: immutableMap("")},

	{name: "excluded", object: limitRange},
	{name: "excluded-here", object: namespacedRole},
	{name: "excluded-elsewhere", object: namespacedRole, spec: "destination: {name: north, namespace: north}"},
	{name: "excluded-kind-is-no-glob", object: caseObject("v1", "ServiceAccount", "labels: {a: '111'}", "")},
	{name: "excluded-always", object: caseObject("coordination.k8s.io/v1", "Lease", "labels: {a: '111'}", "")},
	{name: "included", object: plainMap, spec: toSouth},
	{name: "included-not", object: namespacedRole, spec: toSouth},

	{name: "hook-sync", object: immutableMap(hookAnnotation + "PreSync")},
	{name: "hook-helm", object: immutableMap("helm.sh/hook: 'test, post-upgrade'")},
	{name: "hook-test", object: immutableMap("helm.sh/hook: test-success")},
	{name: "hook-rollback", object: immutableMap("helm.sh/hook: pre-rollback")},
	{name: "hook-misspelt", object: immutableMap(hookAnnotation + "presync")},
	{name: "hook-misspelt-with-helm", object: immutableMap(hookAnnotation + "presync, helm.sh/hook: pre-install")},
	{name: "hook-crd-install", object: immutableMap("helm.sh/hook: crd-install")},
	{name: "hook-skip", object: immutableMap(hookAnnotation + "Skip")},
	{name: "hook-skip-with-helm", object: immutableMap(hookAnnotation + "Skip, helm.sh/hook: pre-install")},
	{name: "hook-skip-and-sync", object: immutableMap(hookAnnotation + "'Skip,Sync'")},
	{name: "hook-on-delete", object: immutableMap(hookAnnotation + "PostDelete")},
	{name: "hook-on-delete-and-sync", object: immutableMap("helm.sh/hook: 'pre-delete,pre-install'")},
	{name: "hook-kept", object: immutableMap(hookAnnotation + "Sync, helm.sh/hook-delete-policy: hook-failed")},
	{name: "hook-server-side", object: immutableMap(hookAnnotation + "Sync"), options: "ServerSideApply=true"},

	{name: "server-side-app", object: immutableMap(""), options: "ServerSideApply=true"},
	{name: "server-side-object", object: mapWithOptions("Validate=false, ServerSideApply=true"), options: "ServerSideApply=false"},
	{name: "server-side-off", object: mapWithOptions("ServerSideApply=false"), options: "ServerSideApply=true"},
	{name: "replace-app", object: mapWithOptions("Replace=false"), options: "Replace=true"},
	{name: "replace-server-side", object: mapWithOptions("Replace=true"), options: "ServerSideApply=true"},
	{name: "force", object: mapWithOptions("Force=true")},
	{name: "force-replace", object: mapWithOptions("Force=true,Replace=true")},
	{name: "force-replace-app", object: immutableMap(""), options: "Force=true, Replace=true"},
	{name: "force-replace-server-side", object: mapWithOptions("Force=true"), options: "Replace=true, ServerSideApply=true"},
	{
		name: "force-server-side", object: mapWithOptions("Force=true"), options: "ServerSideApply=true",
		refusal: refusal{"sync-options: has Force=true", "--force cannot be used with --server-side"},
	},

	{name: "prune-off", object: mapWithOptions("Prune=false")},
	{name: "prune-off-app", object: immutableMap(""), options: "Prune=false"},
	{name: "prune-on-again", object: mapWithOptions("Prune=true"), options: "Prune=false"},
	{name: "prune-despite-delete", object: mapWithOptions("Delete=false")},
	{name: "prune-despite-keep", object: immutableMap("helm.sh/resource-policy: keep")},
	{name: "delete", object: mapWithOptions("Prune=false"), deletesApp: true},
	{name: "delete-off", object: mapWithOptions("Delete=false"), deletesApp: true},
	{name: "delete-off-app", object: immutableMap(""), options: "Delete=false", deletesApp: true},
	{name: "delete-on-again", object: mapWithOptions("Delete=true"), options: "Delete=false", deletesApp: true},
	{name: "delete-keep", object: immutableMap("helm.sh/resource-policy: keep"), deletesApp: true},
}

var (
	largeMap        = caseObject("v1", "ConfigMap", "", "data: {a: LARGE}")
	wholeDeployment = caseDeployment("namespace: shop", podTemplate(""))
)

func partialDeployment(options string) string {
	return caseObject("apps/v1", "Deployment", "annotations: {"+optionsAnnotation+"'"+options+"'}", "spec: {replicas: 111}")
}

var applyCases = []controllerCase{
	{name: "large", object: largeMap},
	{name: "large-server-side", object: largeMap, options: "ServerSideApply=true"},
	{name: "large-replaced", object: largeMap, options: "Replace=true"},
	{name: "partial", object: partialDeployment(""), existing: wholeDeployment, options: "ServerSideApply=true, Validate=false"},
	{name: "partial-by-object", object: partialDeployment("Validate=false"), existing: wholeDeployment, options: "ServerSideApply=true"},
	{name: "partial-validated", object: partialDeployment(""), existing: wholeDeployment, options: "ServerSideApply=true"},
	{name: "partial-client-side", object: partialDeployment(""), existing: wholeDeployment},
	{name: "partial-replaced", object: partialDeployment("Replace=true, Validate=false"), existing: wholeDeployment},
}
