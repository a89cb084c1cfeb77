package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// minimalArgoCD has what the components in deploy/ rely on in Argo CD's manifests.
const minimalArgoCD = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: argocd-repo-server}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd-repo-server}
spec:
  selector: {matchLabels: {app: repo}}
  template:
    metadata: {labels: {app: repo}}
    spec:
      serviceAccountName: argocd-repo-server
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: argocd-repo-server
          image: registry.example/argocd
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: tmp, mountPath: /tmp}
            - {name: ssh-known-hosts, mountPath: /app/config/ssh}
            - {name: tls-certs, mountPath: /app/config/tls}
      volumes: [{name: plugins}, {name: tmp}, {name: var-files}, {name: ssh-known-hosts}, {name: tls-certs}]
`

func startRestrictedCluster(t *testing.T) cluster {
	c := startCluster(t)
	c.kubectl(t, "label", "namespace", "argocd", "pod-security.kubernetes.io/enforce=restricted")
	return c
}

// TestInstall has a real API server admit the sidecar's pod. TestDeployHasOneSidecar
// holds the other ways of installing to the same container.
func TestInstall(t *testing.T) {
	testenv.Need(t, "kustomize")
	if !inOwnNetwork(t) {
		return
	}
	c := startRestrictedCluster(t)
	for _, component := range []string{"kustomize", "kustomize-stock-server"} {
		t.Run(component, func(t *testing.T) {
			c.wantSidecar(t, testenv.Output(t, withComponents(t, minimalArgoCD, component, "kustomize-redis"), nil, "kustomize", "build"))
		})
	}
	t.Run("kustomize-monorepo", func(t *testing.T) {
		dir := withComponents(t, minimalArgoCD, "kustomize", "kustomize-monorepo", "kustomize-redis", "kustomize-seed")
		c.wantMonorepoSidecar(t, testenv.Output(t, dir, nil, "kustomize", "build"))
	})
}

// TestInstallOnUpstream gives a real API server what each way of installing yields.
func TestInstallOnUpstream(t *testing.T) {
	argocdManifests(t, "")
	if !inOwnNetwork(t) {
		return
	}
	c := startRestrictedCluster(t)

	for _, component := range []string{"kustomize", "kustomize-stock-server"} {
		for _, upstream := range []string{"install.yaml", "ha/install.yaml"} {
			t.Run(component+" on "+upstream, func(t *testing.T) {
				testenv.Need(t, "kustomize")
				dir := withComponents(t, readFile(t, argocdManifests(t, upstream)), component, "kustomize-redis")
				c.wantSidecar(t, testenv.Output(t, dir, nil, "kustomize", "build"))
			})
		}
	}
	for _, upstream := range []string{"install.yaml", "ha/install.yaml"} {
		t.Run("kustomize-monorepo on "+upstream, func(t *testing.T) {
			testenv.Need(t, "kustomize")
			dir := withComponents(t, readFile(t, argocdManifests(t, upstream)), "kustomize", "kustomize-redis", "kustomize-monorepo")
			wantSettingsRead(t, c.wantMonorepoSidecar(t, testenv.Output(t, dir, nil, "kustomize", "build")))
		})
	}
	t.Run("sentinel", func(t *testing.T) {
		testenv.Need(t, "kustomize")
		dir := withComponents(t, readFile(t, argocdManifests(t, "ha/install.yaml")), "kustomize", "kustomize-redis-ha")
		manifests := testenv.Output(t, dir, nil, "kustomize", "build")
		c.wantSidecar(t, manifests)
		wantSentinelsInReach(t, manifests)
		c.kubectl(t, "get", "service/argocd-redis-ha-announce-0", "service/argocd-redis-ha-announce-1", "service/argocd-redis-ha-announce-2")
	})
	t.Run("helm", func(t *testing.T) {
		chart := testenv.FromEnv(t, "ARGOCD_CHART", "the directory of the argo-cd Helm chart")
		testenv.Need(t, "helm")
		render := func(values string) string {
			return testenv.Output(t, "", helmHome(t), "helm", "template", "argocd", chart,
				"--namespace", "argocd", "--kube-version", kubeVersion, "--values", deployed("helm/"+values))
		}
		c.wantSidecar(t, render("values.yaml"))
		c.wantSidecar(t, render("values-redis.yaml"))
		wantSettingsRead(t, c.wantMonorepoSidecar(t, render("values-monorepo.yaml")))
		wantRedisLogin(t, chart, func(manifests string, ours secretKey) {
			if theirs := secretKeys(t, manifests, "repo-server")["REDIS_PASSWORD"]; theirs.Name != ours.Name || theirs.Key != ours.Key {
				t.Errorf("the sidecar reads %+v, and the repo-server %+v", ours, theirs)
			}
		})
	})
	t.Run("operator", func(t *testing.T) {
		c.define(t, testenv.FromEnv(t, "ARGOCD_OPERATOR_CRD", "the file with the Argo CD Operator's definition of ArgoCD"))
		resource := readFile(t, deployed("operator/argocd.yaml"))
		c.kubectl(t, applying(t, resource)...)
		c.kubectl(t, applying(t, readFile(t, deployed("operator/argocd-redis.yaml")))...)
		c.kubectl(t, applying(t, readFile(t, deployed("operator/argocd-monorepo.yaml")))...)
		if o := c.try(t, applying(t, strings.ReplaceAll(resource, "livenessProbe", "lifeProbe"))...); !strings.Contains(o.Stderr, "lifeProbe") {
			t.Errorf("the schema does not reach into the container: %+v", o)
		}
	})
	t.Run("examples", func(t *testing.T) {
		c.define(t, argocdManifests(t, "crds/application-crd.yaml"))
		c.define(t, argocdManifests(t, "crds/applicationset-crd.yaml"))
		c.kubectl(t, "apply", "--server-side", "--validate=strict", "--filename", deployed("examples"))
	})
}

func (c cluster) wantSidecar(t *testing.T, manifests string) {
	t.Helper()
	c.admit(t, manifests)
	if got := c.parameters(t)[exclusionsKey]; got != ".git" {
		t.Errorf("the repo-server excludes %q", got)
	}
}

func (c cluster) wantMonorepoSidecar(t *testing.T, manifests string) pod {
	t.Helper()
	want := helmMonorepo(t)
	admitted := c.admit(t, manifests, want.askpassDir())
	got := monorepoInstall{c.parameters(t), admitted.Containers[0], admitted}
	if got.setting(exclusionsKey) != want.setting(exclusionsKey) || got.setting(narrowingKey) != "false" {
		t.Errorf("the repo-server has the parameters %v", got.parameters)
	}
	got.wantAskpassShared(t)
	return admitted
}

// wantSettingsRead checks that Argo CD's own container reads the keys that the install for monorepos relies on.
func wantSettingsRead(t *testing.T, p pod) {
	t.Helper()
	repoServer := p.Containers[0]
	for key, name := range settingVariables {
		if got := repoServer.variable(name).ValueFrom.ConfigMapKeyRef; got.Key != key {
			t.Errorf("the repo-server reads %s from %+v", name, got)
		}
	}
	if got, want := p.slipway(t).variable(submodulesVariable), repoServer.variable(submodulesVariable); got != want || got.Name == "" {
		t.Errorf("the sidecar has %+v, and the repo-server %+v", got, want)
	}
}

func (c cluster) parameters(t *testing.T) map[string]string {
	t.Helper()
	return decode[map[string]string](t, c.kubectl(t, "get", "configmap/argocd-cmd-params-cm", "-o", "jsonpath={.data}"))
}

// admit applies a whole Argo CD, and then the pod that its repo-server would get.
// The two containers must share the usual directories, and otherwise only alsoShared.
func (c cluster) admit(t *testing.T, manifests string, alsoShared ...string) pod {
	t.Helper()
	// Two ways of installing differ in selectors, which cannot be changed.
	c.kubectl(t, "delete", "deployments,statefulsets,services,configmaps", "--all", "--wait=false")
	c.kubectl(t, applying(t, manifests)...)

	spec := c.kubectl(t, "get", "deployment/argocd-repo-server", "-o", "jsonpath={.spec.template.spec}")
	// Only a Pod is held to the namespace's security level, and given a token.
	admitted := decode[struct{ Spec pod }](t, c.kubectl(t, applying(t,
		`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "repo-server"}, "spec": `+spec+"}", "--dry-run=server", "-o", "json")...)).Spec
	if len(admitted.Containers) != 2 || admitted.Containers[1].Name != "slipway" {
		t.Fatalf("the containers are %+v", admitted.Containers)
	}
	var shared []string
	for _, mount := range admitted.slipway(t).VolumeMounts {
		if strings.Contains(mount.MountPath, "serviceaccount") {
			t.Errorf("the sidecar has a token at %s", mount.MountPath)
		}
		for _, theirs := range admitted.Containers[0].VolumeMounts {
			if theirs.Name == mount.Name && theirs.MountPath == mount.MountPath {
				shared = append(shared, mount.MountPath)
			}
		}
	}
	want := append([]string{socketMount, "/app/config/ssh", "/app/config/tls"}, alsoShared...)
	slices.Sort(want)
	slices.Sort(shared)
	if !slices.Equal(shared, want) {
		t.Errorf("the sidecar and the repo-server share %v", shared)
	}
	return admitted
}
