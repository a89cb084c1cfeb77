package server_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestPinDigestsFollowsATagPastTheCache(t *testing.T) {
	registry, s := remote.StartRegistry(t, false), withPolicy(t, loopbackPolicy, nil)
	pod := func(image string) sidecar.App {
		return sidecar.Files(files{"app/a.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: '" + image + "'}, {image: 'kept@sha256:0'}]}}"}).Set("pinDigests", "true")
	}
	for _, content := range []string{"first", "second"} {
		digest := registry.Push("web", "latest", "application/vnd.oci.image.config.v1+json", "{}", "application/vnd.oci.image.layer.v1.tar", []byte(content))
		manifests, err := s.Generate(t.Context(), pod(registry.Host+"/web"))
		if err != nil || !strings.Contains(manifests[0], "/web@"+digest) || !strings.Contains(manifests[0], `"kept@sha256:0"`) {
			t.Errorf("got %v, %v; want %s", manifests, err, digest)
		}
	}
	if got := s.Lines("generate", 2)[1].Cache; got != "hit" {
		t.Errorf("the work before pinning was a %s", got)
	}
	s.WantError(t, pod(registry.Host+"/web:absent"), "app/a.yaml: Pod/a", "web:absent", "does not have it")
}

func TestFilters(t *testing.T) {
	vault := testenv.Write(t, t.TempDir(), files{"value": "first"})
	policy := `filters:
  vault: {command: [sh, -c, 'sed "s/PLACEHOLDER/$(cat ` + vault + `/value)-$TOKEN-$ARGOCD_APP_NAME$ARGOCD_ENV_STEER/"']}
  shout: {command: [sed, s/second/SECOND/]}
  broken: {command: [sh, -c, 'cat; echo no vault >&2; exit 3']}
  silent: {command: ["true"]}
  spoiling: {command: [sed, /^kind/d]}
  kms: {command: [sed, '/^sops:/,$d']}
  private: {command: [cat], projects: [other]}`
	s := withPolicy(t, policy, nil, "TOKEN=token")
	app := sidecar.Files(files{"app/a.yaml": cm("PLACEHOLDER")}).Set("STEER", "x")
	s.Want(t, app.Set("filters", "[vault, shout]"), "first-token-web")
	testenv.Write(t, vault, files{"value": "second"})
	s.Want(t, app.Set("filters", "[vault, shout]"), "SECOND-token-web")
	for filter, want := range map[string]string{
		"broken": "filter broken: exit status 3\nno vault", "silent": "printed no objects", "spoiling": "has no kind",
		"private": `offers the project "default" only broken, kms, shout,`, "cat": "offers the project",
	} {
		s.WantError(t, app.Set("filters", filter), want)
	}
	foreign := sidecar.Files(files{"app/a.yaml": cm("a") + "sops:\n  mac: ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]\n  lastmodified: '2001-01-01T00:00:00Z'\n  version: 3.9.0\n  kms: [{arn: x, enc: y}]\n"})
	s.WantError(t, foreign, "no key fits", "sopsKeys")
	s.WantError(t, foreign.Set("filters", "shout"), "still encrypted")
	s.Want(t, foreign.Set("filters", "kms"), "a")
	s.Want(t, inProject(app, "other").Set("filters", "private"), "PLACEHOLDER")

	// Under the stock server, init leaves only what comes before the filter.
	dir := testenv.Write(t, t.TempDir(), files{"a.yaml": cm("PLACEHOLDER"), "slipway.yaml": "filters: [vault]"})
	env := append(slices.Clip(s.Cmd.Env), "TMPDIR="+s.WorkDir, "ARGOCD_APP_NAME=web", "ARGOCD_ENV_STEER=x")
	testenv.Output(t, dir, env, s.Cmd.Path, "init")
	if o := testenv.Run(t, s.Dir, nil, "grep", "-ra", "token", "cache", "work"); o.Status != 1 {
		t.Errorf("a filter's result is on disk: %+v", o)
	}
	if o := testenv.Run(t, dir, env, s.Cmd.Path, "generate", "-v"); !strings.Contains(o.Stdout, "name: second-token-web\n") || !strings.Contains(o.Stderr, "reused=true") {
		t.Errorf("generate gives %+v", o)
	}
}

func TestAFaultyPolicyStopsTheServer(t *testing.T) {
	s := sidecar.New(t)
	for policy, want := range map[string]string{
		"projects: {a: {host: [x]}}":            `unknown field \"host\"`,
		"projects: {a: {hosts: ['https://x']}}": "neither a host's name",
		"filters: {a: {}}":                      "filters.a has no command",
		"projects: [":                           "invalid YAML",
	} {
		file := testenv.Write(t, t.TempDir(), files{"policy.yaml": policy}) + "/policy.yaml"
		if o := testenv.Run(t, s.Dir, append(s.Cmd.Env, "SLIPWAY_POLICY="+file), s.Cmd.Args...); o.Status != 1 || !strings.Contains(o.Stderr, want) || !strings.Contains(o.Stderr, file) {
			t.Errorf("%s: %+v", policy, o)
		}
	}
}
