package e2e

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	networking "k8s.io/api/networking/v1"

	"github.com/slipway/slipway/internal/testenv"
)

// secretKey is where a variable comes from.
type secretKey struct {
	Name, Key string
	Optional  bool
}

// secretKeys returns those of a rendered container's variables, by name.
func secretKeys(t *testing.T, manifests, container string) map[string]secretKey {
	type containers []struct {
		Name string
		Env  []struct {
			Name      string
			ValueFrom struct{ SecretKeyRef secretKey }
		}
	}
	keys := map[string]secretKey{}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if !strings.Contains(document, "kind: Deployment\n") {
			continue
		}
		workload := decode[struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers containers }
				}
			}
		}](t, document)
		for _, c := range workload.Spec.Template.Spec.Containers {
			for _, variable := range c.Env {
				if c.Name == container {
					keys[variable.Name] = variable.ValueFrom.SecretKeyRef
				}
			}
		}
	}
	return keys
}

// redisChoices are settings of the argo-cd chart, with the key in which each keeps the password.
var redisChoices = map[string]secretKey{
	"redisSecretInit.enabled=true":                                  {"argocd-redis", "auth", true},
	"redisSecretInit.enabled=false":                                 {"argocd-redis", "auth", true},
	"externalRedis.host=r.example,externalRedis.password=a":         {"argocd-redis", "redis-password", true},
	"externalRedis.host=r.example,externalRedis.existingSecret=own": {"own", "redis-password", true},
}

// wantRedisLogin renders a chart with the values for Redis. A key that is required and missing would keep the pod from starting.
func wantRedisLogin(t *testing.T, chart string, check func(manifests string, password secretKey)) {
	testenv.Need(t, "helm")
	for settings, want := range redisChoices {
		manifests := testenv.Output(t, "", helmHome(t), "helm", "template", "argocd", chart,
			"--kube-version", kubeVersion, "--values", deployed("helm/values-redis.yaml"), "--set", settings)
		got := secretKeys(t, manifests, "slipway")
		if got["SLIPWAY_REDIS_PASSWORD"] != want || got["SLIPWAY_REDIS_USERNAME"] != (secretKey{want.Name, "redis-username", true}) {
			t.Errorf("with %s, the sidecar has %+v", settings, got)
		}
		check(manifests, want)
	}
}

func TestTheValuesForRedisFollowTheChartsLogin(t *testing.T) {
	// Like the argo-cd chart, this one expands the templates in a container.
	chart := testenv.Write(t, t.TempDir(), map[string]string{
		"Chart.yaml": chartFile("a"), "values.yaml": `externalRedis: {host: "", existingSecret: ""}`,
		"templates/a.yaml": "kind: Deployment\nspec:\n  template:\n    spec:\n      containers:{{ tpl (toYaml .Values.repoServer.extraContainers) . | nindent 6 }}",
	})
	wantRedisLogin(t, chart, func(string, secretKey) {})
}

// wantSentinelsInReach checks that the network policies among the manifests let the repo-server reach the sentinels and the master.
func wantSentinelsInReach(t *testing.T, manifests string) {
	var open []int32
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if !strings.Contains(document, "kind: NetworkPolicy\n") {
			continue
		}
		policy := decode[networking.NetworkPolicy](t, document).Spec
		for _, rule := range policy.Ingress {
			admits := slices.ContainsFunc(rule.From, func(peer networking.NetworkPolicyPeer) bool {
				return peer.PodSelector != nil && peer.PodSelector.MatchLabels[nameLabel] == "argocd-repo-server"
			})
			for _, port := range rule.Ports {
				if admits && policy.PodSelector.MatchLabels[nameLabel] == "argocd-redis-ha" {
					open = append(open, port.Port.IntVal)
				}
			}
		}
	}
	if !slices.Equal(open, []int32{6379, 26379}) {
		t.Errorf("the repo-server may reach the ports %v of Redis's pods", open)
	}
}

const nameLabel = "app.kubernetes.io/name"

func TestTheComponentForHighAvailability(t *testing.T) {
	testenv.Need(t, "kustomize")
	const policy = `---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: argocd-redis-ha-server-network-policy},
  spec: {podSelector: {matchLabels: {app.kubernetes.io/name: argocd-redis-ha}}, ingress: []}}`
	wantSentinelsInReach(t, testenv.Output(t, withComponents(t, minimalArgoCD+policy, "kustomize", "kustomize-redis-ha"), nil, "kustomize", "build"))
	env := componentPod(t, "kustomize", "kustomize-redis-ha").slipway(t).Env
	address, err := url.Parse(env[slices.IndexFunc(env, func(v variable) bool { return v.Name == "SLIPWAY_REDIS_URL" })].Value)
	if err != nil || address.Query().Get("master_name") != "argocd" || len(address.Query()["addr"]) != 2 {
		t.Errorf("the URL is %v: %v", address, err)
	}
}
