package flux_test

import (
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestGitRepository(t *testing.T) {
	s := remote.Start(t, remote.Options{})
	commit := func(name string) string {
		return s.Commit("apps.git", map[string]string{"a.yaml": testenv.ConfigMap(name), ".sops.yaml": "creation_rules: []"})
	}
	first := commit("one")
	s.Git("apps.git", "tag", "v1.0.0")
	commit("two")
	s.Git("apps.git", "tag", "v1.1.0")
	commit("three")
	s.Git("apps.git", "tag", "v1.2")
	s.Commit("lib.git", map[string]string{"base/b.yaml": testenv.ConfigMap("lib"), "other.yaml": testenv.ConfigMap("other")})
	app := func(spec string) string {
		return kustomization("k", "path: ., sourceRef: {kind: GitRepository, name: g}") + source("GitRepository", "g", fmt.Sprintf("url: %q, %s", s.URL+"/apps.git", spec))
	}
	for ref, want := range map[string]string{
		"branch: main": "three", "branch: main, semver: 1.x": "two", "semver: 1.x, tag: v1.0.0": "one",
		"name: refs/tags/v1.1.0, tag: v1.0.0": "two", "branch: main, commit: " + first: "one",
	} {
		t.Run(ref, func(t *testing.T) { wantNames(t, generate(t, t.TempDir(), app("ref: {"+ref+"}")), want) })
	}
	t.Run("the default branch is master", func(t *testing.T) {
		wantError(t, generate(t, t.TempDir(), app("interval: 1m")), "refs/heads/master")
	})
	t.Run("a pattern turns the default ones off", func(t *testing.T) {
		wantError(t, generate(t, t.TempDir(), app("ref: {branch: main}, ignore: docs/")), ".sops.yaml: holds no Kubernetes objects")
	})
	t.Run("include", func(t *testing.T) {
		lib := source("GitRepository", "lib", fmt.Sprintf("url: %q, ref: {branch: main}", s.URL+"/lib.git"))
		wantNames(t, generate(t, t.TempDir(), lib+app("ref: {branch: main}, include: [{repository: {name: lib}, fromPath: base}]")), "three", "lib")
	})
	t.Run("this repository is fetched only for a pinned release", func(t *testing.T) {
		root := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": testenv.ConfigMap("request")})
		url := "ARGOCD_APP_SOURCE_REPO_URL=" + s.URL + "/apps"
		s.Requests()
		wantNames(t, generate(t, root, app("ref: {branch: main}, ignore: /app/"), url), "request")
		if asked := s.Requests(); len(asked) > 0 {
			t.Errorf("the server was asked for %v", asked)
		}
		wantNames(t, generate(t, root, app("ref: {tag: v1.0.0}"), url), "one")
	})
}

func TestSecretRefIsNeverSent(t *testing.T) {
	s := remote.Start(t, remote.Options{Login: true})
	s.Publish("web", "1.0.0", remote.Chart("web", "1.0.0", nil))
	objects := release("r", "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: h}}}") +
		source("HelmRepository", "h", fmt.Sprintf("url: %q, secretRef: {name: login}", s.URL)) +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: f}, stringData: {username: user, password: " + remote.Password + "}}"
	wantError(t, generate(t, t.TempDir(), objects), "HelmRelease f/r")
	if asked := s.Requests(); len(asked) != 1 || asked[0] != "/index.yaml" {
		t.Errorf("the server was asked for %q", asked)
	}
}

func TestHelmRepository(t *testing.T) {
	s := remote.Start(t, remote.Options{})
	for _, version := range []string{"1.0.0", "1.4.0", "2.0.0"} {
		s.Publish("web", version, remote.Chart("web", version, nil))
	}
	from := func(name, version string) string {
		return release(name, fmt.Sprintf("chart: {spec: {chart: web, version: %q, sourceRef: {kind: HelmRepository, name: h}}}", version))
	}
	objects := source("HelmRepository", "h", fmt.Sprintf("url: %q", s.URL)) + from("a", "1.x") + from("b", "")
	wantNames(t, generate(t, t.TempDir(), objects), "web-1.4.0", "web-2.0.0")
}

func TestOCIRepository(t *testing.T) {
	r := remote.StartRegistry(t, false)
	oci := func(path, spec string) string {
		return source("OCIRepository", "o", fmt.Sprintf("url: %q, insecure: true, %s", "oci://"+r.Host+"/"+path, spec))
	}
	push := func(tag string) string {
		layer := sidecar.Pack(sidecar.Entries(map[string]string{"deploy/a.yaml": testenv.ConfigMap("at-" + tag)})...)
		return r.Push("manifests", tag, "application/vnd.cncf.flux.config.v1+json", fmt.Sprintf("{%q: 1}", tag), "application/vnd.cncf.flux.content.v1.tar+gzip", layer)
	}
	digest := push("1.0.0")
	for _, tag := range []string{"1.1.0", "1.2.0", "latest"} {
		push(tag)
	}
	for ref, want := range map[string]string{
		"": "at-latest", "tag: 1.0.0, semver: 1.x": "at-1.2.0", "semver: 1.x, semverFilter: '^1.1'": "at-1.1.0", "semver: 1.x, digest: '" + digest + "'": "at-1.0.0",
	} {
		t.Run(ref, func(t *testing.T) {
			wantNames(t, generate(t, t.TempDir(), oci("manifests", "ref: {"+ref+"}")+kustomization("k", "path: deploy, sourceRef: {kind: OCIRepository, name: o}")), want)
		})
	}
	build := r.Publish("web", "1.0.0", remote.Chart("web", "1.0.0", nil))[len("sha256:"):][:12]
	t.Run("two releases share a chart", func(t *testing.T) {
		from := func(name string) string {
			return release(name, "chartRef: {kind: OCIRepository, name: o}, values: {suffix: -"+name+"}")
		}
		wantNames(t, generate(t, t.TempDir(), oci("charts/web", "ref: {tag: 1.0.0}")+from("a")+from("b")), "web-1.0.0+"+build+"-a", "web-1.0.0+"+build+"-b")
	})
	t.Run("a HelmRepository of type oci", func(t *testing.T) {
		objects := source("HelmRepository", "h", fmt.Sprintf("type: oci, insecure: true, url: %q", "oci://"+r.Host+"/charts")) +
			release("r", "chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: h}}}")
		wantNames(t, generate(t, t.TempDir(), objects), "web-1.0.0")
	})
}
