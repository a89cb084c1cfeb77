package e2e

import (
	"strconv"

	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/testenv"
)

const (
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "web:1", envFrom: [configMapRef: {name: settings}]}
        - {name: proxy, image: "registry.example:5000/proxy:1"}
`
	pausePatch  = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: true}}"
	renamePatch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: renamed}}"
	addPatch    = `[{"op": "add", "path": "/spec/minReadySeconds", "value": 5}]`
	digest      = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

var kustomizeFiles = map[string]string{
	"base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=1]}]\n",
	"base/web.yaml":           deployment,
	"app/kustomization.yaml": `resources: [../base]
namePrefix: old-
namespace: old
commonLabels: {team: old}
labels: [{pairs: {zone: old}}]
commonAnnotations: {owner: old}
replicas: [{name: web, count: 2}]
images: [{name: web, newName: mirror.example/web, newTag: "2"}]
`,
	"app/pause.yaml":           pausePatch,
	"extra/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [extra.yaml]\n",
	"extra/extra.yaml":         testenv.ConfigMap("extra"),
	"loose/kustomization.yaml": "resources: [../base/web.yaml]\n",
	"old/Kustomization":        "bases: [../base]\nimageTags: [{name: web, newTag: old}]\n",
	"fields/kustomization.yml": "resources: [../base]\nlabels: [{pairs: {zone: old}, includeSelectors: true}, {pairs: {rack: old}, includeTemplates: true}]\n",
}

func imagesCase(expect expectation, images ...string) parity {
	return listCase("kustomize.images", kustomizeImages, expect, images...)
}

func labelsCase(expect expectation, values pairs) parity {
	return pairsCase("kustomize.commonLabels", kustomizeCommonLabels, expect, values)
}

func annotationsCase(expect expectation, values pairs) parity {
	return pairsCase("kustomize.commonAnnotations", kustomizeCommonAnnotations, expect, values)
}

func replicasCase(expect expectation, name string, count uint64) parity {
	return parity{
		name: "replicas of " + name, expect: expect,
		settings: all(mapParam("kustomize.replicas", pairs{name: strconv.FormatUint(count, 10)})),
		native:   all(kustomizeReplicas.of(entryKey.text(name), entryValue.of(countNumber.number(count)))),
	}
}

func patchCase(name, setting string, native ...message) parity {
	return parity{name: name, settings: all(listParam("kustomize.patches", setting)), native: all(kustomizePatches.of(native...))}
}

var (
	withoutSelector = flagCase("kustomize.labelWithoutSelector", kustomizeLabelWithoutSelector, changed)
	withTemplates   = flagCase("kustomize.labelIncludeTemplates", kustomizeLabelIncludeTemplates, changed)
	forceLabels     = flagCase("kustomize.forceCommonLabels", kustomizeForceCommonLabels, changed)
)

var kustomizeCases = []parity{
	{name: "nothing set", expect: unchanged},
	textCase("kustomize.namePrefix", kustomizeNamePrefix, "new-", changed),
	textCase("kustomize.nameSuffix", kustomizeNameSuffix, "-001", changed),
	textCase("kustomize.namespace", kustomizeNamespace, "new", changed),
	textCase("kustomize.kubeVersion", kustomizeKubeVersion, "1.29.0", unchanged),
	listCase("kustomize.apiVersions", kustomizeAPIVersions, unchanged, "toys.example/v1"),
	{
		name: "version", expect: unchanged,
		settings: all(textParam("kustomize.version", kustomize.Version)), native: all(kustomizeVersion.text(kustomize.Version)),
		request: requestKustomize.of(optionsVersions.pairs(pairs{kustomize.Version: "kustomize"})),
	},
	{name: "a file above the app", path: "loose", expect: refused("is not in or below", "is not in or below")},
	{
		name: "loadRestrictor", path: "loose", settings: all(textParam("kustomize.loadRestrictor", "none")),
		request: requestKustomize.of(optionsBuild.text("--load-restrictor LoadRestrictionsNone")),
	},

	imagesCase(changed, "web:3", "registry.example:5000/proxy:1.10"),
	imagesCase(changed, "web=other.example:5000/web"),
	imagesCase(changed, "web=*:$ARGOCD_APP_REVISION_SHORT"),
	imagesCase(changed, "web=other:*"),
	imagesCase(changed, "web@"+digest),
	imagesCase(changed, "web=other:3@"+digest),
	imagesCase(changed, "mirror.example/web:3", "web=mirror.example/web:4"),
	imagesCase(changed, "web=first:5", "web=*:6"),
	imagesCase(changed, "web:7").in("old"),
	imagesCase(changed, "web=other:"),
	imagesCase(changed, "web=other:@"+digest),
	imagesCase(changed, "web=other@"),
	imagesCase(changed, "web=:8"),
	imagesCase(changed, "=web:9"),
	imagesCase(changed, "web:"),
	imagesCase(changed, "web="),
	imagesCase(refused(`"web" changes nothing`, "invalid format of image"), "web"),
	replicasCase(changed, "web", 0),
	replicasCase(refused("name absent does not match", "name absent does not match"), "absent", 3),

	labelsCase(changed, pairs{"app.example/name": "$ARGOCD_APP_NAME", "number": "1", "empty": ""}),
	labelsCase(refused("team is already set", "label team already in"), pairs{"team": "new"}),
	labelsCase(changed, pairs{"team": "new"}).with(forceLabels),
	labelsCase(changed, pairs{"zone": "new"}),
	labelsCase(changed, pairs{"new": "yes"}).with(withoutSelector),
	labelsCase(changed, pairs{"new": "yes"}).with(withoutSelector).in("fields"),
	labelsCase(changed, pairs{"zone": "new"}).with(withoutSelector).with(forceLabels),
	labelsCase(changed, pairs{"zone": "new"}).with(flagCase("kustomize.labelWithoutSelector", kustomizeLabelWithoutSelector, refused("zone is already set", "label zone already in"))),
	labelsCase(changed, pairs{"new": "yes"}).with(withoutSelector).with(withTemplates),
	labelsCase(changed, pairs{"rack": "new"}).with(withoutSelector).with(withTemplates).with(forceLabels).in("fields"),
	labelsCase(changed, pairs{"new": "yes"}).with(flagCase("kustomize.labelIncludeTemplates", kustomizeLabelIncludeTemplates, refused("needs kustomize.labelWithoutSelector", "--without-selector flag must be specified"))),
	annotationsCase(changed, pairs{"raw": "$ARGOCD_APP_NAME", "text": "a: b, c", "on": "true"}),
	annotationsCase(changed, pairs{"quoted": `"in quotes"`, "json": `{"a": "b"}`}),
	annotationsCase(changed, pairs{"app": "$ARGOCD_APP_NAME"}).with(flagCase("kustomize.commonAnnotationsEnvsubst", kustomizeCommonAnnotationsEnvsubst, changed)),
	annotationsCase(refused("owner is already set", "annotation owner already in"), pairs{"owner": "new"}),
	annotationsCase(changed, pairs{"owner": "new"}).with(flagCase("kustomize.forceCommonAnnotations", kustomizeForceCommonAnnotations, changed)),

	patchCase("a patch file", "{path: pause.yaml}", patchPath.text("pause.yaml")),
	patchCase("an inline patch", "{patch: '"+pausePatch+"'}", patchText.text(pausePatch)),
	patchCase("a patch by kind and name", "{patch: '"+addPatch+"', target: {kind: Deployment, name: w.*}}",
		patchText.text(addPatch), patchTarget.of(targetID.of(idGVK.of(gvkKind.text("Deployment")), idName.text("w.*")))),
	patchCase("a patch with options", "{patch: '"+renamePatch+"', target: {labelSelector: tier=front}, options: {allowNameChange: true}}",
		patchText.text(renamePatch), patchTarget.of(targetLabelSelector.text("tier=front")), patchOptions.of(entryKey.text("allowNameChange"), entryValue.on())).in("base"),

	listCase("kustomize.components", kustomizeComponents, changed, "../extra"),
	listCase("kustomize.components", kustomizeComponents, changed, "../ext*"),
	listCase("kustomize.components", kustomizeComponents, refused("absent: no such file", "../absent has no match"), "../absent"),
	listCase("kustomize.components", kustomizeComponents, changed, "../absent", "../extra").
		with(flagCase("kustomize.ignoreMissingComponents", kustomizeIgnoreMissingComponents, changed)),
}
