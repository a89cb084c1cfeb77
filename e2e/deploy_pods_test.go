package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

func deployed(name string) string { return filepath.Join(testenv.Root(), "deploy", name) }

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	testenv.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

type (
	variable struct {
		Name, Value string
		ValueFrom   struct{ ConfigMapKeyRef configMapKey }
	}
	configMapKey struct {
		Name, Key string
		Optional  bool
	}
	volume struct{ Name string }
	probe  struct {
		Exec                          struct{ Command []string }
		PeriodSeconds, TimeoutSeconds int
	}
	podContainer struct {
		Name, Image                   string
		Command, Args                 []string
		Env                           []variable
		Resources                     struct{ Requests, Limits struct{ CPU, Memory string } }
		ReadinessProbe, LivenessProbe probe
		SecurityContext               struct {
			RunAsNonRoot, ReadOnlyRootFilesystem bool
			AllowPrivilegeEscalation             *bool
			Capabilities                         struct{ Drop []string }
			SeccompProfile                       struct{ Type string }
		}
		VolumeMounts []mount
	}
	mount struct {
		Name, MountPath string
		ReadOnly        bool
	}
	pod struct {
		AutomountServiceAccountToken *bool
		Containers                   []podContainer
		Volumes                      []volume
	}
	workload struct {
		Spec struct{ Template struct{ Spec pod } }
	}
)

func (p pod) slipway(t testing.TB) podContainer {
	t.Helper()
	i := slices.IndexFunc(p.Containers, func(c podContainer) bool { return c.Name == "slipway" })
	if i < 0 {
		t.Fatal("the pod has no container named slipway")
	}
	return p.Containers[i]
}

// environment leaves out the variables that come from a ConfigMap.
func (c podContainer) environment() (env []string) {
	for _, v := range c.Env {
		if v.ValueFrom.ConfigMapKeyRef.Key == "" {
			env = append(env, v.Name+"="+v.Value)
		}
	}
	return env
}

func helmValuesPod(t testing.TB) pod { return helmPod(t, "values.yaml") }

func helmPod(t testing.TB, file string) pod {
	t.Helper()
	values := decode[struct {
		RepoServer struct {
			AutomountServiceAccountToken *bool
			ExtraContainers              []podContainer
			Volumes                      []volume
		}
	}](t, readFile(t, deployed("helm/"+file))).RepoServer
	return pod{values.AutomountServiceAccountToken, values.ExtraContainers, values.Volumes}
}

func operatorPod(t testing.TB, file string) pod {
	t.Helper()
	repo := decode[struct {
		Spec struct {
			Repo struct {
				MountSAToken      *bool
				SidecarContainers []podContainer
				Volumes           []volume
			}
		}
	}](t, readFile(t, deployed("operator/"+file))).Spec.Repo
	return pod{repo.MountSAToken, repo.SidecarContainers, repo.Volumes}
}

const usersKustomization = `
namespace: argocd
resources:
  - install.yaml
components:
  - deploy/kustomize
images:
  - {name: registry.example/slipway, newName: registry.example/platform/slipway, newTag: v1}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: argocd-repo-server}
      spec:
        template:
          spec:
            containers:
              - name: argocd-repo-server
              - name: slipway
                env:
                  - {name: SLIPWAY_ALLOW_BUILD, value: "https://git.example/platform/*"}
`

// withComponent returns a kustomization that adds components of deploy/ to some manifests.
func withComponents(t testing.TB, manifests string, components ...string) string {
	t.Helper()
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"install.yaml":       manifests,
		"kustomization.yaml": strings.Replace(usersKustomization, "deploy/kustomize", "deploy/"+strings.Join(components, "\n  - deploy/"), 1),
	})
	testenv.Must(t, os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS(deployed(""))))
	return dir
}

func componentPod(t testing.TB, components ...string) pod {
	t.Helper()
	dir := withComponents(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
		spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}`, components...)
	_, deployment, _ := strings.Cut(testenv.Output(t, dir, testenv.Isolated(t), testenv.Binary(t), "generate", "--repo-root", dir), "kind: Deployment\n")
	return decode[workload](t, deployment).Spec.Template.Spec
}
