package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

const widgets = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.shop.example}, spec: {group: shop.example, scope: Namespaced,
  names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]}}
`

func TestCheck(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml":              application("web", "path: web, kustomize: {namePrefix: p-}") + application("crds", "path: crds"),
		"web/kustomization.yaml": "resources: [../base]", "crds/a.yaml": widgets,
		"base/kustomization.yaml": "resources: [a.yaml, 'b,c.yaml']", "base/a.yaml": cm("a"),
		"base/b,c.yaml": "{apiVersion: shop.example/v1, kind: Widget, metadata: {name: w}, size: 1}",
	})
	edit := func(name, old, now string) {
		data, err := os.ReadFile(filepath.Join(f.dir, name))
		testenv.Must(t, err)
		f.write(map[string]string{name: strings.ReplaceAll(string(data), old, now)})
	}
	edit("root.yaml", "spec: {", "spec: {project: default, ")
	f.shows(f.run(0, "check", "--app", "root.yaml").Stdout, `not held to a project.*default \(2\)\n5 objects checked, 0 findings`)
	f.shows(f.run(0, "check", "web").Stdout, `no schema.*shop.example/v1 Widget \(1\)\n1 object checked`)

	edit("base/b,c.yaml", "size: 1", "size: big")
	f.shows(f.run(1, "check", "web", "--crds", "crds", "-o", "github").Stdout, "^::error file=base/b%2Cc.yaml::base/b,c.yaml: Widget/w: size: must be of type integer")
	edit("root.yaml", "path: crds", "path: crds, directory: {recuse: true}")
	f.write(map[string]string{
		"base/a.yaml": cm("a") + "data: {port: 8080}\n---\n{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: i}}",
		"more.yaml":   strings.Replace(application("more", "path: web, targetRevision: 1, helm: {valuesFiles: [a]}"), "spec: {", "spec: {project: default, ", 1),
	})
	o := f.run(1, "check", "--app", ".", "--kube-version", "1.33")
	f.shows(o.Stdout, "more.yaml: Application/more: spec.source.helm.valuesFiles: unknown field", "spec.source.targetRevision: must be of type string",
		"root.yaml: Application/crds: spec.source.directory.recuse: unknown field", `base/a.yaml: ConfigMap/p-a: data.port: is of type number, and must be string \(web\)`,
		"base/a.yaml: Ingress/p-i: apiVersion: extensions/v1beta1 was removed in Kubernetes 1.22; use networking.k8s.io/v1", "Widget/p-w: size", "6 findings")
	var verdict struct {
		Findings []struct{ File, Object, Field string }
	}
	testenv.Must(t, json.Unmarshal([]byte(f.run(1, "check", "--app", ".", "--only", "web", "-o", "json").Stdout), &verdict))
	if got := fmt.Sprint(verdict.Findings); got != "[{base/a.yaml ConfigMap/p-a data.port} {base/b,c.yaml Widget/p-w size}]" {
		t.Error("got", got)
	}
	f.write(map[string]string{"base/a.yaml": "["})
	o = f.run(2, "check", "--app", "root.yaml")
	f.shows(o.Stdout+o.Stderr, "recuse: unknown field", "error: web: ")
}

func TestCheckOfProjects(t *testing.T) {
	project := func(spec string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: team}, spec: {" + spec + "}}"
	}
	f := newFleet(t, map[string]string{
		"root.yaml":    strings.Replace(application("web", "path: web"), "spec: {", "spec: {project: team, ", 1),
		"web/a.yaml":   cm("a") + "  namespace: other\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: other}}",
		"project.yaml": project("sourceRepos: ['https://git.example/team/*'], destinations: [{server: 'https://kubernetes.default.svc', namespace: '*'}], clusterResourceWhitelist: [{group: '', kind: Namespace}]"),
		".strict.yaml": project("sourceRepos: ['*', '!https://git.example/team/*'], destinations: [{server: 'https://elsewhere', namespace: '*'}], namespaceResourceBlacklist: [{group: '', kind: Config*}]"),
	})
	f.shows(f.run(0, "check", "--app", ".").Stdout, "^4 objects checked")
	f.shows(f.run(1, "check", "--app", ".", "--argocd-config", ".strict.yaml").Stdout,
		"ConfigMap/a: kind: the namespaceResourceBlacklist of the project team", "metadata.namespace: other is not in the destinations", "Namespace/other: kind: the clusterResourceWhitelist",
		"root.yaml: Application/web: repoURL: "+fleetURL+" is not in the sourceRepos", "spec.destination: in-cluster/argocd is not in", "5 findings")
}

func TestCheckFollowsGlobalProjects(t *testing.T) {
	project := func(metadata, spec string) string {
		return "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {" + metadata + "}, spec: {" + spec + "}}\n"
	}
	selecting := func(tier string) string {
		return argocdCM(`globalProjects: "[{projectName: base, labelSelector: {matchLabels: {tier: ` + tier + `}}}]"`)
	}
	f := newFleet(t, map[string]string{
		"root.yaml": strings.Replace(application("web", "path: web"), "spec: {", "spec: {project: team, ", 1) +
			project("name: team, labels: {tier: a}", `sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], namespaceResourceWhitelist: [{group: "", kind: Secret}]`) +
			project("name: base", `namespaceResourceWhitelist: [{group: "", kind: ConfigMap}]`),
		"web/a.yaml": cm("a"), "selected.yaml": selecting("a"), "other.yaml": selecting("b"),
	})
	f.run(0, "check", "--app", "root.yaml")
	f.run(0, "check", "--app", "root.yaml", "--argocd-config", "selected.yaml")
	f.shows(f.run(1, "check", "--app", "root.yaml", "--argocd-config", "other.yaml").Stdout, "namespaceResourceWhitelist of the project team")
}
