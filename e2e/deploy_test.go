package e2e

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// TestDeployHasOneSidecar keeps the copies of the container from drifting apart.
func TestDeployHasOneSidecar(t *testing.T) {
	want := helmValuesPod(t).slipway(t)
	for name, p := range map[string]pod{
		"helm": helmValuesPod(t), "operator": operatorPod(t, "argocd.yaml"),
		"kustomize": componentPod(t, "kustomize"), "stock": componentPod(t, "kustomize-stock-server"),
	} {
		got := p.slipway(t)
		if name == "kustomize" || name == "stock" {
			allowed := variable{Name: "SLIPWAY_ALLOW_BUILD", Value: "https://git.example/platform/*"}
			if got.Image != "registry.example/platform/slipway:v1" || got.Env[0] != allowed {
				t.Errorf("%s ignores the user's kustomization: %+v", name, got)
			}
			got.Image, got.Env[0] = want.Image, want.Env[0]
		}
		if name == "stock" {
			if !slices.Equal(got.Command, []string{stockServer}) || got.VolumeMounts[0].MountPath != filepath.Dir(stockServer) {
				t.Errorf("the stock server is not the command: %+v", got)
			}
			got.Command, got.VolumeMounts = nil, got.VolumeMounts[1:]
			got.ReadinessProbe.Exec, got.LivenessProbe.Exec = want.ReadinessProbe.Exec, want.LivenessProbe.Exec
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s has\n%+v\nand the Helm values have\n%+v", name, got, want)
		}
		if token := p.AutomountServiceAccountToken; token == nil || *token {
			t.Errorf("%s leaves the service account's token in the pod", name)
		}
		if !slices.Contains(p.Volumes, volume{"slipway-tmp"}) {
			t.Errorf("%s gives the sidecar no /tmp of its own", name)
		}
	}
}

func TestDeployWithRedis(t *testing.T) {
	for name, pods := range map[string][2]pod{
		"helm":      {helmValuesPod(t), helmPod(t, "values-redis.yaml")},
		"operator":  {operatorPod(t, "argocd.yaml"), operatorPod(t, "argocd-redis.yaml")},
		"kustomize": {componentPod(t, "kustomize"), componentPod(t, "kustomize", "kustomize-redis")},
	} {
		without, with := pods[0].slipway(t), pods[1].slipway(t)
		added := map[string]string{}
		with.Env = slices.DeleteFunc(with.Env, func(v variable) bool {
			added[v.Name] = v.Value
			return !slices.Contains(without.Env, v)
		})
		key := slices.IndexFunc(with.VolumeMounts, func(m mount) bool { return m.MountPath+"/key" == added["SLIPWAY_CACHE_KEY_FILE"] })
		if _, hasPassword := added["SLIPWAY_REDIS_PASSWORD"]; key < 0 || !hasPassword || !strings.HasPrefix(added["SLIPWAY_REDIS_URL"], "redis://") ||
			!slices.Contains(pods[1].Volumes, volume{with.VolumeMounts[key].Name}) {
			t.Fatalf("%s lacks a part of the set-up: %+v", name, pods[1])
		}
		with.VolumeMounts = slices.Delete(with.VolumeMounts, key, key+1)
		if !reflect.DeepEqual(with, without) {
			t.Errorf("%s with Redis has\n%+v\nand without\n%+v", name, with, without)
		}
	}
}

// TestDeployFitsItsMemory matters as the kernel kills the whole container at its limit.
func TestDeployFitsItsMemory(t *testing.T) {
	wantToFit(t, helmValuesPod(t).slipway(t), 0)
	const gitProcesses = 256 << 20
	wantToFit(t, helmPod(t, "values-monorepo.yaml").slipway(t), gitProcesses)
}

func wantToFit(t *testing.T, c podContainer, more limit.Size) {
	t.Helper()
	env := map[string]string{}
	for _, v := range c.Env {
		env[v.Name] = v.Value
	}
	size := func(text string) limit.Size {
		n, err := limit.ParseSize(text)
		testenv.Must(t, err)
		return n
	}
	const server, waiting = 384 << 20, 32 << 20
	workers, withBuild := size(env["SLIPWAY_WORKERS"]), 2*size(env[limit.MemoryVariable])
	need := (workers+1)*withBuild + 6*workers*waiting + size(env["SLIPWAY_ARCHIVE_MEMORY"]) + server + more
	if need > size(c.Resources.Limits.Memory) {
		t.Errorf("the sidecar may use %v, and its limit is %s", need, c.Resources.Limits.Memory)
	}
}

func TestDeployServes(t *testing.T) {
	c := helmValuesPod(t).slipway(t)
	server := sidecar.Start(t, c.environment()...)
	for _, p := range []probe{c.ReadinessProbe, c.LivenessProbe} {
		testenv.Output(t, "", []string{pathWith(filepath.Dir(testenv.Binary(t))), "ARGOCD_PLUGINSOCKFILEPATH=" + server.Dir},
			"sh", "-c", strings.Join(p.Exec.Command, " "))
	}
	server.Want(t, packedExample(t, "kustomize", "prod"), "prod-web prod-web")
	server.WantError(t, packedExample(t, "autotools", "apps/web"), "SLIPWAY_ALLOW_BUILD")
}

func TestTheSeedComponentMountsTheSeed(t *testing.T) {
	p := componentPod(t, "kustomize", "kustomize-seed")
	c := p.slipway(t)
	seed := slices.IndexFunc(c.Env, func(v variable) bool { return v.Name == "SLIPWAY_SEED_FILE" })
	if seed < 0 {
		t.Fatalf("the sidecar has %+v", c.Env)
	}
	mounted := slices.IndexFunc(c.VolumeMounts, func(m mount) bool { return m.MountPath+"/seed" == c.Env[seed].Value })
	if mounted < 0 || !slices.Contains(p.Volumes, volume{c.VolumeMounts[mounted].Name}) {
		t.Errorf("the seed is not mounted: %+v", p)
	}
}
