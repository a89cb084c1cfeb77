package main

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sopsfile"
)

// withKey returns the fleet for a user who has the key of package sopsfile, and a cache that the test can search.
func (f testFleet) withKey() (_ testFleet, cacheDir string) {
	cacheDir = f.TempDir()
	f.env = append(slices.Clip(f.env), sopsfile.KeyVariable+"="+sopsfile.Key(), "SLIPWAY_CACHE_DIR="+cacheDir)
	return f, cacheDir
}

// allIn returns the content of every file below a directory.
func allIn(t testing.TB, dir string) string {
	var all []byte
	testenv.Must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		all = append(all, data...)
		return err
	}))
	return string(all)
}

// secretChart is a fleet whose one app is a chart with encrypted values.
func secretChart(t *testing.T, secrets, template string) testFleet {
	files := fleets.Chart("web", secrets, template)
	files["root.yaml"] = application("web", "path: web"+viaSlipway)
	return newFleet(t, files)
}

func TestOtherSecretsGiveTheSameOutputAndReachNoCache(t *testing.T) {
	testenv.Binary(t)
	testenv.PropertyN(t, 6, func(rt *rapid.T) {
		planted := fleets.Plant(rt, false)
		var outputs [2]string
		for i := range outputs {
			secret := planted.Secret(rt)
			before, after := planted.Sides(secret)
			f, cacheDir := testFleet{t, t.TempDir(), testenv.Isolated(t)}.withKey()
			remote.Commit(t, f.dir, before)
			f.git("remote", "add", "origin", fleets.URL)
			f.write(after)
			for _, command := range []string{"diff HEAD -o json", "diff HEAD", "check -o json", "explain --recursive"} {
				o := testenv.Run(t, f.dir, f.env,
					slices.Concat([]string{testenv.Binary(t)}, strings.Fields(command), []string{"--app", "root.yaml", "-v"})...)
				// Apps are rendered side by side, so their lines of the log come in any order.
				outputs[i] += o.Stdout + strings.Join(slices.Sorted(strings.Lines(o.Stderr)), "")
			}
			// Only the app with no secrets may be cached.
			if cached := allIn(t, cacheDir); !strings.Contains(cached, `"name":"idle"`) || strings.Contains(cached, `"name":"a"`) {
				rt.Fatalf("the cache has the wrong apps: %q", cached)
			}
		}
		if difference := testenv.FirstDifference(outputs[0], outputs[1]); difference != "" {
			rt.Fatal(difference)
		}
	})
}

func TestAURLThatCameFromASecretIsNeverFetched(t *testing.T) {
	var secretRequests, publicRequests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/public.yaml" {
			publicRequests.Add(1)
		} else {
			secretRequests.Add(1)
		}
		_, _ = w.Write([]byte("k: fetched"))
	}))
	t.Cleanup(server.Close)
	const secret = "{{ .Values.token | upper }}"
	children := application("values", "path: child, helm: {valueFiles: ['"+server.URL+"/"+secret+".yaml']}") +
		application("repository", "path: child, repoURL: '"+server.URL+"/"+secret+".git'") +
		application("chart", "chart: '"+secret+"', targetRevision: 1.0.0, repoURL: '"+server.URL+"'") +
		application("public", "path: child, helm: {valuesObject: {token: '"+secret+"'}, valueFiles: ['"+server.URL+"/public.yaml']}")
	f, cacheDir := secretChart(t, "token: hunter2", children).withKey()
	f.write(map[string]string{"child/Chart.yaml": minimalChart,
		"child/templates/a.yaml": cm("a") + "data: {k: {{ .Values.k }}, l: {{ .Values.token }}}"})
	o := f.run(1, "tree", "--app", "root.yaml")
	f.shows(o.Stdout, "values +not rendered", "repository +not rendered", "chart +not rendered", "may have come from a secret",
		"public .* 1 object")
	if secretRequests.Load() > 0 || publicRequests.Load() == 0 {
		t.Errorf("the server had %d requests with a secret or a decoy, and %d others", secretRequests.Load(), publicRequests.Load())
	}
	f.shows(f.run(0, "generate", "--app", "root.yaml", "--recursive", "--only", "public").Stdout, "l: HUNTER2")
	f.shows(allIn(t, cacheDir), "!(?i)hunter2")
}

func TestInlineValuesThatLandInASecretAreHiddenInTheApplication(t *testing.T) {
	const template = `{apiVersion: v1, kind: Secret, metadata: {name: '{{ .Values.name }}'}, stringData: {
  a: {{ .Values.password | quote }}, b: {{ .Values.pin | toString | sha256sum }}, random: {{ randAlpha 9 }} }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {size: {{ .Values.size }} }}`
	for name, source := range map[string]string{
		"valuesObject": "helm: {valuesObject: {name: db, password: PASSWORD, pin: 7319, size: SIZE}}",
		"values":       `helm: {values: "name: db\npassword: PASSWORD\npin: 7319\nsize: SIZE\n"}`,
		"parameters": "helm: {parameters: [{name: name, value: db}, {name: password, value: PASSWORD}, " +
			"{name: pin, value: '7319'}, {name: size, value: SIZE}]}",
	} {
		t.Run(name, func(t *testing.T) {
			root := func(password, size string) string {
				source := strings.NewReplacer("PASSWORD", password, "SIZE", size).Replace(source)
				set := strings.Replace(applicationSet("set", "{list: {elements: [{app: made}]}}", "{{app}}", "@"), `path: "@"`, "path: web, "+source, 1)
				return application("web", "path: web, "+source) + set
			}
			f := newFleet(t, map[string]string{"root.yaml": root("xq", "small"), "web/Chart.yaml": minimalChart, "web/templates/a.yaml": template})
			f.write(map[string]string{"root.yaml": root("zq", "large")})
			o := f.diff(1, "--full")
			f.shows(o.Stdout, "changed Application argocd/web", `\(hidden, changed\)`, `\+.* large`, `!\b[xz]q\b|7319`)
			f.shows(f.diff(1, "-o", "html").Stdout, "Application argocd/web", `: db\b`, `!\b[xz]q\b|7319`)
			f.shows(f.run(0, "explain", "--app", "root.yaml", "--only", "web").Stdout, `\(hidden\)`, `!\bzq\b|7319`)
		})
	}
}

func TestAnInlineSecretIsHiddenInEachDefinitionOfItsApp(t *testing.T) {
	web := func(password string) string {
		return application("web", "path: web, helm: {valuesObject: {pin: "+password+"}}")
	}
	f := newFleet(t, map[string]string{
		"root.yaml": web("hunter2") + application("parent", "path: apps"), "apps/web.yaml": web("hunter2"), "web/Chart.yaml": minimalChart,
		"web/templates/a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: {{ .Values.pin }}}}",
	})
	f.write(map[string]string{"root.yaml": web("hunter3") + application("parent", "path: apps"), "apps/web.yaml": web("hunter3")})
	f.shows(f.diff(1, "--full").Stdout, "3 changed", "!hunter")
}

func TestInlineValuesOfAnAppThatDoesNotRenderAreHiddenByTheirKeys(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a")})
	f.write(map[string]string{"root.yaml": application("web", "path: absent, helm: {valuesObject: {adminPassword: hunter2, size: large}}") +
		applicationSet("set", "{list: {elements: [{token: hunter2}]}}, {pullRequest: {}}", "x", "web")})
	f.shows(f.diff(2).Stdout, `adminPassword: \(hidden\)`, "size: large", `token: \(hidden\)`, "!hunter2")
}

func TestALineOfAnEnvFileIsNoKeyToShow(t *testing.T) {
	f := newFleet(t, map[string]string{"web/kustomization.yaml": "secretGenerator: [{name: s, envs: [a.env]}]", "web/a.env": "A=1\n"})
	f.write(map[string]string{"web/a.env": "A=1\nB: hunter2\n"})
	for _, args := range [][]string{{"diff", "HEAD", "web"}, {"check", "web"}} {
		o := f.run(1, args...)
		f.shows(o.Stdout+o.Stderr, `\(hidden\)`, "!hunter2")
	}
}

func TestWithoutKeysNoGuessIsShownAsAFact(t *testing.T) {
	const public = "{{ if .Values.public }}\n---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i}}\n{{ end }}\n"
	plain := func(size string) string {
		return cm("a") + "data: {url: 'db://{{ .Values.password }}@host', size: " + size + "}\n"
	}
	for name, c := range map[string]struct {
		secrets, newSecrets, template, newTemplate string
		status                                     int
		want                                       []string
	}{
		"an edit beside a password": {
			secrets: "{password: a1, unused: b2}", template: plain("small"), newTemplate: plain("large"),
			status: 1, want: []string{`\+  size: large\n   url: db://\(unknown\)@host`, "1 changed", "!INCOMPLETE"},
		},
		"a new password": {
			secrets: "password: a1", newSecrets: "password: b2", template: plain("small"),
			status: 1, want: []string{`may change ConfigMap`, `db://\(unknown, may differ\)@host`, "0 changed, 0 added; 1 object may change"},
		},
		"a key is added": {
			secrets: "password: a1", newSecrets: "{password: a1, other: b2}", template: plain("small"),
			status: 1, want: []string{`may change encrypted file web/secrets.yaml`, `\+other: \(unknown\)`},
		},
		"an edit under an encrypted false": {
			secrets: "external: false", template: cm("a") + "{{ if not .Values.external }}data: {k: old}{{ end }}",
			newTemplate: cm("a") + "{{ if not .Values.external }}data: {k: new}{{ end }}",
			status:      2, want: []string{"external in web/secrets.yaml is encrypted", "INCOMPLETE"},
		},
		"an edit under an encrypted string": {
			secrets: "mode: prod", template: cm("a") + "{{ if eq .Values.mode `prod` }}data: {k: old}{{ end }}",
			newTemplate: cm("a") + "{{ if eq .Values.mode `prod` }}data: {k: new}{{ end }}",
			status:      2, want: []string{"a template tests or transforms an encrypted value", "INCOMPLETE"},
		},
		"a number": {
			secrets: "replicas: 2", newSecrets: "replicas: 3", template: cm("a") + "spec: {replicas: {{ .Values.replicas }}}",
			status: 2, want: []string{`-  replicas: \(unknown\)\n\+  replicas: \(unknown, may differ\)`, "0 changed"},
		},
		"a new false": {
			secrets: "password: a1", newSecrets: "{password: a1, public: false}", template: plain("small") + public,
			status: 2, want: []string{"may be added Ingress", "0 added"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := secretChart(t, c.secrets, c.template)
			f.diff(0, "--secrets", "placeholder")
			f.write(fleets.Chart("web", cmp.Or(c.newSecrets, c.secrets), cmp.Or(c.newTemplate, c.template)))
			f.shows(f.diff(c.status, "--secrets", "placeholder").Stdout, append(c.want, "!standin")...)
		})
	}
}

func TestWithoutKeysAnEditThatNoTemplateSeesIsComplete(t *testing.T) {
	f := secretChart(t, "debug: false", cm("a"))
	f.write(map[string]string{"root.yaml": strings.Replace(application("web", "path: web"+viaSlipway), "spec: {",
		"spec: {project: default, ", 1)})
	f.shows(f.diff(1, "--secrets", "placeholder").Stdout, "changed Application", "!INCOMPLETE")
}

func TestARotatedKeyDeletesNoSecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}"
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"+viaSlipway), "web/secret.yaml": sopsfile.Values(secret)})
	f.write(map[string]string{"web/secret.yaml": sopsfile.Options{Rotation: 1}.Encrypt(secret)})
	f.shows(f.diff(1, "--secrets", "placeholder").Stdout, `may change Secret argocd/\(unknown\)`, "0 deleted, 0 changed, 0 added; ")
	withKey, _ := f.withKey()
	withKey.diff(0)
}
