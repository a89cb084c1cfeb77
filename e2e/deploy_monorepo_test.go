package e2e

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const (
	exclusionsKey      = "reposerver.plugin.tar.exclusions"
	narrowingKey       = "reposerver.plugin.use.manifest.generate.paths"
	submodulesVariable = "ARGOCD_GIT_MODULES_ENABLED"
)

// settingVariables has the repo-server's variable for each key of argocd-cmd-params-cm.
var settingVariables = map[string]string{
	exclusionsKey: "ARGOCD_REPO_SERVER_PLUGIN_TAR_EXCLUSIONS",
	narrowingKey:  "ARGOCD_REPO_SERVER_PLUGIN_USE_MANIFEST_GENERATE_PATHS",
}

// monorepoInstall is what one way of installing for a monorepo sets.
type monorepoInstall struct {
	// parameters are those of argocd-cmd-params-cm, which the operator does not use.
	parameters map[string]string
	repoServer podContainer
	pod        pod
}

func helmMonorepo(t testing.TB) monorepoInstall {
	const file = "values-monorepo.yaml"
	values := decode[struct {
		Configs    struct{ Params map[string]string }
		RepoServer podContainer
	}](t, readFile(t, deployed("helm/"+file)))
	return monorepoInstall{values.Configs.Params, values.RepoServer, helmPod(t, file)}
}

func operatorMonorepo(t testing.TB) monorepoInstall {
	const file = "argocd-monorepo.yaml"
	resource := decode[struct{ Spec struct{ Repo podContainer } }](t, readFile(t, deployed("operator/"+file)))
	return monorepoInstall{nil, resource.Spec.Repo, operatorPod(t, file)}
}

func componentMonorepo(t testing.TB, components ...string) monorepoInstall {
	dir := withComponents(t, minimalArgoCD, components...)
	rendered := testenv.Output(t, dir, testenv.Isolated(t), testenv.Binary(t), "generate", "--repo-root", dir)
	install := monorepoInstall{pod: componentPod(t, components...)}
	install.repoServer = install.pod.Containers[0]
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		if strings.Contains(document, exclusionsKey) {
			install.parameters = decode[struct{ Data map[string]string }](t, document).Data
		}
	}
	return install
}

func (c podContainer) variable(name string) variable {
	for _, v := range c.Env {
		if v.Name == name {
			return v
		}
	}
	return variable{}
}

// setting returns the repo-server's value for a key of settingVariables.
func (m monorepoInstall) setting(key string) string {
	return cmp.Or(m.repoServer.variable(settingVariables[key]).Value, m.parameters[key])
}

func (m monorepoInstall) askpassDir() string {
	return filepath.Dir(m.repoServer.variable("ARGOCD_ASK_PASS_SOCK").Value)
}

// wantAskpassShared wants one path in both containers, because a request names the socket by the repo-server's path.
func (m monorepoInstall) wantAskpassShared(t *testing.T) {
	t.Helper()
	const name = "slipway-askpass"
	if !slices.Contains(m.pod.Volumes, volume{name}) ||
		!slices.Contains(m.repoServer.VolumeMounts, mount{name, m.askpassDir(), false}) ||
		!slices.Contains(m.pod.slipway(t).VolumeMounts, mount{name, m.askpassDir(), true}) {
		t.Errorf("the askpass socket is not shared: %+v", m)
	}
}

// sorted returns the container without the order of its lists, which Kustomize changes.
func (c podContainer) sorted() podContainer {
	c.Env = slices.SortedFunc(slices.Values(c.Env), func(a, b variable) int { return cmp.Compare(a.Name, b.Name) })
	c.VolumeMounts = slices.SortedFunc(slices.Values(c.VolumeMounts), func(a, b mount) int { return cmp.Compare(a.Name, b.Name) })
	return c
}

// TestDeployForMonorepos holds the three files to the same additions to the default install.
func TestDeployForMonorepos(t *testing.T) {
	reference := helmMonorepo(t)
	submodules := variable{Name: submodulesVariable}
	submodules.ValueFrom.ConfigMapKeyRef = configMapKey{"argocd-cmd-params-cm", "reposerver.enable.git.submodule", true}
	for name, c := range map[string]struct {
		install monorepoInstall
		without pod
	}{
		"helm":      {reference, helmValuesPod(t)},
		"operator":  {operatorMonorepo(t), operatorPod(t, "argocd.yaml")},
		"kustomize": {componentMonorepo(t, "kustomize", "kustomize-monorepo"), componentPod(t, "kustomize")},
		"before other components": {
			componentMonorepo(t, "kustomize", "kustomize-monorepo", "kustomize-redis", "kustomize-seed", "monitoring"),
			componentPod(t, "kustomize", "kustomize-redis", "kustomize-seed", "monitoring"),
		},
		"after other components": {
			componentMonorepo(t, "kustomize", "kustomize-redis", "kustomize-seed", "monitoring", "kustomize-monorepo"),
			componentPod(t, "kustomize", "kustomize-redis", "kustomize-seed", "monitoring"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := c.without.slipway(t)
			want.Args = []string{"--provide-git-creds"}
			want.Env = append(want.Env, variable{Name: "SLIPWAY_MIRROR_SIZE", Value: "2Gi"})
			if name != "operator" {
				want.Env = append(want.Env, submodules)
			}
			want.Resources.Limits.Memory = reference.pod.slipway(t).Resources.Limits.Memory
			want.VolumeMounts = append(want.VolumeMounts, mount{"slipway-askpass", reference.askpassDir(), true})
			if got := c.install.pod.slipway(t).sorted(); !reflect.DeepEqual(got, want.sorted()) {
				t.Errorf("the sidecar is\n%+v\nwant\n%+v", got, want.sorted())
			}
			if got := c.install.setting(exclusionsKey); got != reference.setting(exclusionsKey) {
				t.Errorf("the repo-server excludes %q", got)
			}
			if got := c.install.setting(narrowingKey); got != "false" {
				t.Errorf("%s is %q", narrowingKey, got)
			}
			c.install.wantAskpassShared(t)
			if token := c.install.pod.AutomountServiceAccountToken; token == nil || *token {
				t.Error("the service account's token is in the pod")
			}
			for _, v := range c.without.Volumes {
				if !slices.Contains(c.install.pod.Volumes, v) {
					t.Errorf("the volume %s is missing", v.Name)
				}
			}
		})
	}
}

// The sidecar has arguments and no command, so they follow the image's entry point.
func TestDeployForMonoreposAsksForLogins(t *testing.T) {
	if !strings.Contains(readFile(t, filepath.Join(testenv.Root(), "Dockerfile")), `ENTRYPOINT ["slipway", "serve"]`) {
		t.Fatal("the image's entry point is not slipway serve")
	}
	c := helmMonorepo(t).pod.slipway(t)
	server := sidecar.New(t, c.environment()...).Run("slipway", c.Args...)
	config, err := server.CheckPluginConfiguration(t.Context(), &emptypb.Empty{})
	if err != nil || !config.GetProvideGitCreds() {
		t.Errorf("the sidecar answers %v and %v", config, err)
	}
}
