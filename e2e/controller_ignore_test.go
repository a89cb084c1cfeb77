package e2e

func ignoring(rule string) string { return "ignoreDifferences: [{" + rule + "}]" }

func ignoringInDeployment(fields string) string {
	return ignoring("group: apps, kind: Deployment, " + fields)
}

func caseData(data string) string { return caseObject("v1", "ConfigMap", "", "data: {"+data+"}") }

func caseRules(more string) string {
	const rules = "rules: [{apiGroups: [''], resources: [a111], verbs: [get]}]\n"
	return caseObject("rbac.authorization.k8s.io/v1", "ClusterRole", "", rules+more)
}

const (
	respectOption   = "RespectIgnoreDifferences=true"
	replicasPointer = "jsonPointers: [/spec/replicas]"
	selectsStamp    = `jqPathExpressions: ['.spec.template.spec.containers[].env[]? | select(.name == "STAMP")']`
	otherVariable   = "{name: OTHER, value: a}"
	stampVariable   = "{name: STAMP, value: '111'}"
)

var (
	scaled      = caseDeployment("", podTemplate("")+"replicas: 111")
	stamped     = caseDeployment("", podTemplate(otherVariable+", "+stampVariable))
	plainSecret = caseObject("v1", "Secret", "", "stringData: {a: '111'}")
)

var ignoreCases = []controllerCase{
	{name: "ignore-nothing", object: scaled},
	{name: "ignore-pointer", object: scaled, spec: ignoringInDeployment(replicasPointer)},
	{name: "ignore-respected", object: scaled, spec: ignoringInDeployment(replicasPointer), options: respectOption},
	{
		name: "ignore-part", object: scaled + "  progressDeadlineSeconds: 111", spec: ignoringInDeployment(replicasPointer),
		options: respectOption,
	},
	{name: "ignore-no-group", object: scaled, spec: ignoring("kind: Deployment, " + replicasPointer)},
	{name: "ignore-globs", object: scaled, spec: ignoring("group: '*', kind: '{Deploy,Stateful}*', " + replicasPointer)},
	{name: "ignore-by-name", object: scaled, spec: ignoringInDeployment("name: NAME, namespace: shop, " + replicasPointer)},
	{name: "ignore-name-is-no-glob", object: scaled, spec: ignoringInDeployment("name: '*', " + replicasPointer)},
	{name: "ignore-other-namespace", object: scaled, spec: ignoringInDeployment("namespace: bank, " + replicasPointer)},
	{
		name: "ignore-cluster-namespace", object: caseRules(""),
		spec: ignoring("group: '*', kind: '*', namespace: shop, jsonPointers: [/rules]"),
	},
	{name: "ignore-managers", object: scaled, spec: ignoringInDeployment("managedFieldsManagers: [kube-controller-manager]")},

	{
		name: "ignore-escaped", object: caseConfigMap("labels: {a/b: '111'}"),
		spec: ignoring("kind: '*', jsonPointers: [/data, /metadata/labels/a~1b]"),
	},
	{name: "ignore-no-slash", object: plainMap, spec: ignoring("kind: '*', jsonPointers: [data]")},
	{name: "ignore-first-word", object: plainMap, spec: ignoring("kind: '*', jsonPointers: [spec/data]")},
	{name: "ignore-star", object: stamped, spec: ignoringInDeployment("jsonPointers: [/spec/template/spec/containers/*/env]")},
	{name: "ignore-index", object: stamped, spec: ignoringInDeployment("jsonPointers: [/spec/template/spec/containers/0/env/1]")},
	{name: "ignore-last-index", object: stamped, spec: ignoringInDeployment("jsonPointers: [/spec/template/spec/containers/0/env/-1]")},
	{
		name: "ignore-new-label", object: plainMap, edited: caseConfigMap("labels: {a: b}"),
		spec: ignoring("kind: '*', jsonPointers: [/metadata/labels/a]"),
	},
	{
		name: "ignore-new-annotation", object: plainMap, edited: caseConfigMap("annotations: {a: b}"),
		spec: ignoring("kind: '*', jsonPointers: [/metadata/annotations/a]"), options: respectOption,
	},
	{
		name: "ignore-new-data", object: caseObject("v1", "ConfigMap", "", ""), edited: plainMap,
		spec: ignoring("kind: '*', jsonPointers: [/data/a]"),
	},
	{
		name: "ignore-removed-key", object: caseData("a: b, c: d"), edited: caseData("a: b"),
		spec: ignoring("kind: '*', jsonPointers: [/data/c]"),
	},

	{name: "ignore-secret-data", object: plainSecret, spec: ignoring("kind: Secret, jsonPointers: [/data/a]")},
	{
		name: "ignore-secret-respected", object: plainSecret, spec: ignoring("kind: Secret, jsonPointers: [/data/a]"),
		options: respectOption,
	},
	{name: "ignore-secret-string-data", object: plainSecret, spec: ignoring("kind: Secret, jsonPointers: [/stringData/a]")},

	{name: "ignore-jq", object: stamped, spec: ignoringInDeployment(selectsStamp)},
	{name: "ignore-jq-respected", object: stamped, spec: ignoringInDeployment(selectsStamp), options: respectOption},
	{
		name: "ignore-jq-new-item", object: caseDeployment("", podTemplate(otherVariable)), edited: stamped,
		spec: ignoringInDeployment(selectsStamp),
	},
	{
		name: "ignore-jq-other-item", object: caseDeployment("", podTemplate("{name: A, value: '111'}")),
		spec: ignoringInDeployment(selectsStamp),
	},
	{name: "ignore-jq-keys", object: plainMap, spec: ignoring(`kind: '*', jqPathExpressions: ['.data | .[keys[] | select(test("^a"))]']`)},
	{
		name: "ignore-jq-last", object: stamped,
		spec: ignoringInDeployment("jqPathExpressions: ['.spec.template.spec.containers[0].env[-1]']"),
	},
	{name: "ignore-jq-failing", object: plainMap, spec: ignoring("kind: '*', jqPathExpressions: ['.data.a, .absent[]']")},
	{
		name: "ignore-jq-invalid", object: plainMap, spec: ignoring("kind: Other, jqPathExpressions: ['.data.a.b-c']"),
		refusal: refusal{"spec.ignoreDifferences[0].jqPathExpressions[0]: is not valid jq", "function not defined"},
	},

	{name: "ignore-for-all", object: caseObject("v1", "ConfigMap", "labels: {everywhere: '111'}", "")},
	{name: "ignore-for-kind", object: caseDeployment("", podTemplate("")+"minReadySeconds: 111"), options: respectOption},
	{name: "ignore-customizations", object: caseData("legacy: '111'")},
	{name: "ignore-customizations-replaced", object: caseDeployment("", podTemplate("")+"revisionHistoryLimit: 111")},
	{name: "ignore-role", object: caseRules("")},
	{
		name: "ignore-aggregated-role", object: caseRules("aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}"),
		options: respectOption,
	},
}
