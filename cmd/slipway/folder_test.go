package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv/remote"
)

func clusterInfo(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: slipway/v1, kind: ClusterInfo, metadata: {name: %q}, spec: {%s}}\n", name, spec)
}

func argoCDInfo(version string) string {
	return "---\n{apiVersion: slipway/v1, kind: ArgoCDInfo, metadata: {name: argocd, namespace: argocd}, spec: {version: " + version + "}}\n"
}

func sentTo(destination, app string) string {
	return strings.Replace(app, "name: in-cluster", destination, 1)
}

const localServer = "server: 'https://kubernetes.default.svc'"

func TestEachAppGetsItsDestinationsCapabilities(t *testing.T) {
	const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-{{ .Capabilities.KubeVersion.Minor }}` +
		`-{{ .Capabilities.APIVersions.Has "a.example/v1" }}-{{ .Capabilities.APIVersions.Has "b.example/v1" }}` +
		`-{{ substr 0 2 .Capabilities.HelmVersion.Version }}'}}`
	f := newFleet(t, map[string]string{
		"root.yaml": application("local", "path: web") + sentTo("name: Old One", application("named", "path: web")) +
			sentTo("server: 'https://old/'", application("addressed", "path: web")),
		"web/Chart.yaml": minimalChart, "web/templates/a.yaml": template,
		".slipway/argocd.yaml": argoCDInfo("v3.1.2+abc1234"),
		".slipway/clusters/all.YAML": clusterInfo("in-cluster", localServer+", kubeVersion: '1.33'") +
			clusterInfo("Old One", "server: 'https://old', kubeVersion: v1.24.3-eks-1, apiVersions: [a.example/v1]"),
	})
	f.generates("local-33-false-false-v3 named-24-true-false-v3 addressed-24-true-false-v3")
	f.generates("local-30-false-true-v3 named-30-true-true-v3 addressed-30-true-true-v3",
		"--kube-version", "1.30", "--api-versions", "b.example/v1")

	f.write(map[string]string{".slipway/argocd.yaml": argoCDInfo("v3.5.0-rc1")})
	f.shows(f.diff(1, "--full").Stdout, `\.slipway/argocd.yaml: read by the dry run itself`, "local-33-false-false-v4")

	f.write(map[string]string{"web/templates/a.yaml": "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}"})
	f.shows(f.run(1, "check", "--app", "root.yaml").Stdout, `policy/v1beta1.*\(local\)`, `!\(named\)`, `!\(addressed\)`, "!not among")
	f.shows(f.run(1, "check", "--app", "root.yaml", "--kube-version", "1.24").Stdout, "!policy/v1beta1")

	f.write(map[string]string{"root.yaml": sentTo("name: absent", application("lost", "path: web"))})
	o := f.run(1, "check", "--app", "root.yaml")
	f.shows(o.Stderr+o.Stdout, "lost: no ClusterInfo describes its destination", "absent is not among Argo CD's clusters")
}

func TestAClusterInfoIsNoClusterSecret(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": applicationSet("all", "{clusters: {selector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}}}",
			"{{name}}", "plain"),
		"plain/a.yaml": cm("a"),
	})
	f.write(map[string]string{"plain/a.yaml": cm("b")})
	f.shows(f.diff(2).Stdout, "no cluster Secret was seen")
	f.write(map[string]string{".slipway/a.yaml": clusterInfo("in-cluster", localServer)})
	f.diff(0)
	f.generates("")
	f.write(map[string]string{".slipway/b.yaml": clusterInfo("north", "server: 'https://north'")})
	f.shows(f.diff(0).Stderr, "its clusters generator does not see north")
}

func TestWhichFilesOfTheFolderServeBothSides(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": applicationSet("all", "{clusters: {}}", "{{name}}", "plain"), "plain/a.yaml": cm("a")})
	f.write(map[string]string{".slipway/north.yaml": clusterSecret("north")})
	f.generates("in-cluster north")
	f.diff(0)
	remote.Commit(t, f.dir, map[string]string{".gitignore": ".slipway/"})
	f.generates("in-cluster north")
	f.diff(0)

	remote.Commit(t, f.dir, map[string]string{".gitignore": "own.yaml", ".slipway/own.yaml": clusterSecret("own")})
	f.write(map[string]string{".slipway/south.yaml": clusterSecret("south"), "east.yaml": clusterSecret("east")})
	f.generates("east in-cluster north own south", "--clusters", "east.yaml")
	f.shows(f.diff(1).Stdout, "south", "!own\\b", "!north")
}

func TestWhatTheAppsRenderWinsOverTheFolder(t *testing.T) {
	labelled := func(secret, env string) string {
		return strings.Replace(clusterSecret("north"), "{name: north, labels: {", "{name: "+secret+", labels: {env: "+env+", ", 1)
	}
	project := func(name, url string) string {
		const format = "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s}, " +
			"spec: {sourceRepos: [%q], destinations: [{server: '*', namespace: '*'}]}}\n"
		return fmt.Sprintf(format, name, url)
	}
	lifted := argocdCM("kustomize.buildOptions: --load-restrictor LoadRestrictionsNone")
	f := newFleet(t, map[string]string{
		// Only a generated app renders the settings, so the set has read the folder's cluster by then.
		"root.yaml": applicationSet("prod", "{clusters: {selector: {matchLabels: {env: prod}}}}", "{{name}}", "plain") +
			strings.Replace(applicationSet("own", "{clusters: {selector: {matchLabels: {env: hub}}}}", "{{name}}", "argocd"),
				"shop", "argocd", 1) +
			application("web", "path: web") + sentTo("name: north", application("spoke", "path: spoke")),
		"plain/a.yaml": cm("a"), "web/kustomization.yaml": "resources: [../plain/a.yaml]",
		"argocd/cm.yaml": lifted, "argocd/north.yaml": labelled("rendered", "prod"), "argocd/project.yaml": project("default", "*"),
		"spoke/cm.yaml": lifted,
		".slipway/all.yaml": argoCDInfo("v3.1.2") + lifted + labelled("exported", "prod") + project("default", "*") +
			strings.NewReplacer("https://hub", "https://kubernetes.default.svc", "labels: {", "labels: {env: hub, ").
				Replace(clusterSecret("hub")),
	})
	edited := func(name, text string) {
		f.git("checkout", "--quiet", "--", ".")
		f.write(map[string]string{name: text})
	}
	f.diff(0)
	edited("argocd/cm.yaml", argocdCM(""))
	f.shows(f.diff(2).Stdout, "web", "lacks --load-restrictor")
	edited("spoke/cm.yaml", argocdCM(""))
	f.diff(1)
	edited("argocd/north.yaml", labelled("rendered", "test"))
	f.shows(f.diff(1).Stdout, "deleted Application argocd/north")
	edited("argocd/north.yaml", "")
	f.shows(f.diff(1).Stdout, "deleted Application argocd/north")
	edited("argocd/project.yaml", project("default", "https://other"))
	f.shows(f.run(1, "check", "--app", "root.yaml").Stdout, "Application/web: repoURL: .* is not in the sourceRepos")
}

func TestMistakesInTheFolder(t *testing.T) {
	f := newFleet(t, map[string]string{
		"root.yaml": strings.Replace(application("web", "path: web"), "spec: {", "spec: {project: default, ", 1), "web/a.yaml": cm("a"),
	})
	local := clusterInfo("in-cluster", localServer)
	for text, want := range map[string]string{
		clusterInfo("a", "server: b, kubeVersion: 1.30"):    "ClusterInfo/a: spec.kubeVersion must be text; put it in quotes",
		clusterInfo("a", "server: b, kubeVersion: new"):     `spec.kubeVersion: "new" is not a version`,
		clusterInfo("a", "server: b, kubeversion: '1.30'"):  `spec: unknown field "kubeversion"`,
		clusterInfo("a", "server: b, apiVersions: ['a,b']"): `"a,b" is not of the form`,
		clusterInfo("a", ""):                                "it needs spec.server",
		argoCDInfo("latest"):                                `"latest" is not a version`,
		local + local:                                       "ClusterInfo/in-cluster is also in .slipway/a.yaml",
		strings.Replace(local, "/v1", "/v2", 1):             "reads slipway/v1, and not slipway/v2",
		strings.Replace(local, "Info", "", 1):               "slipway/v1 has only the kinds",
		strings.Replace(local, "spec", "specs", 1):          `unknown field "specs"`,
		"kind: [": "",
	} {
		f.write(map[string]string{".slipway/a.yaml": text})
		f.shows(f.run(1, "tree", "--app", "root.yaml").Stderr, `^error: \.slipway/a\.yaml`, want)
	}
	elsewhere := strings.Replace(clusterSecret("a"), "labels", "namespace: b, labels", 1)
	withToken := strings.Replace(clusterSecret("a"), "stringData: {", `stringData: {config: '{"bearerToken": "hunter2"}', `, 1)
	for text, want := range map[string]string{
		cm("a"):                          "ConfigMap/a: is ignored",
		"a: b":                           "is ignored, as it holds no objects",
		withToken:                        "its config holds a credential",
		argoCDInfo("v3.1.2") + elsewhere: "Argo CD runs in the namespace argocd",
	} {
		f.write(map[string]string{".slipway/a.yaml": text})
		for _, command := range [][]string{{"tree"}, {"check"}, {"generate"}, {"explain"}, {"diff", "HEAD"}} {
			f.shows(f.run(0, append(command, "--app", "root.yaml")...).Stderr, `warning: \.slipway/a\.yaml: .*`+want, "!hunter2")
		}
	}
	f.run(0, "check", "web")
}

func TestARecordedAnswerServesOnlyItsQuery(t *testing.T) {
	set := func(repository string) string {
		return applicationSet("previews", "{pullRequest: {github: {owner: team, repo: "+repository+"}}}", "pr-{{number}}", "web")
	}
	f := newFleet(t, map[string]string{"root.yaml": set("shop"), "web/a.yaml": cm("a")})
	// The message holds the answer, with an empty list.
	_, example, _ := strings.Cut(f.run(1, "tree", "--app", "root.yaml").Stdout, "{apiVersion")
	example, _, _ = strings.Cut("{apiVersion"+example, "\n")
	answer := func(number string) map[string]string {
		list := "[{number: " + number + ", branch: b, targetBranch: main, headSHA: abc}]"
		return map[string]string{".slipway/answers.yaml": strings.Replace(example, "[]", list, 1)}
	}
	remote.Commit(t, f.dir, answer("7"))
	f.generates("pr-7")

	f.write(answer("8"))
	f.shows(f.diff(1).Stdout, "deleted Application argocd/pr-7", "added Application argocd/pr-8")
	f.git("checkout", "--quiet", "--", ".")
	f.write(map[string]string{"root.yaml": set("other")})
	f.shows(f.diff(2).Stdout, "no answer to its query is recorded", `"repo":"other"`)
}
