package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func TestDiff(t *testing.T) {
	const chart = "{apiVersion: v2, name: c, version: 1.0.0}"
	secret := func(changing string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {same: hunter2, other: " + changing + "}}\n"
	}
	random := func(fixed string) string { return cm("r") + "data: {token: '{{ uuidv4 }}', fixed: " + fixed + "}" }
	f := newFleet(t, map[string]string{
		"root.yaml": application("root", "path: apps"), ".gitignore": "ignored.yaml",
		"apps/all.yaml":   application("web", "path: web") + application("idle", "path: idle") + application("random", "path: random") + application("old", "path: old"),
		"web/all.yaml":    cm("a") + "---\n" + cm("b") + "data: {v: one}\n" + secret("swordfish"),
		"idle/Chart.yaml": chart, "idle/templates/a.yaml": random("one"), "random/Chart.yaml": chart, "random/templates/a.yaml": random("one"),
		"old/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: old}}",
	})
	if o := f.run(0, "diff", "HEAD", "--app", "root.yaml"); o.Stdout != "" {
		t.Error("with no change:", o.Stdout)
	}
	f.write(map[string]string{
		"apps/all.yaml": application("random", "path: random") + application("idle", "path: idle") + application("web", "path: web"),
		"web/all.yaml":  secret("tunafish") + "---\n" + cm("b") + "data: {v: two}\n---\n" + cm("a"), "web/new.yaml": cm("new"), "web/ignored.yaml": cm("ignored"),
		"random/templates/a.yaml": random("two"),
	})
	state := func() string {
		return testenv.Output(t, f.dir, nil, "sh", "-c", "find . -type f | sort | xargs cksum")
	}
	before := state()
	o := f.run(1, "diff", "HEAD", "--app", "root.yaml", "--loglevel", "info", "--no-cache")
	f.shows(o.Stdout, `^Apps\n  old, random, root, web\nDeleted\n  Namespace old \(old\): this deletes everything`,
		`deleted Namespace old \(old\)\nwarning: this deletes everything`, `deleted Application argocd/old \(root\)`,
		`changed ConfigMap argocd/r \(random\)\ndiffers on every render: data.token`, `-  fixed: one\n\+  fixed: two\n   token: "\(differs on every render\)"`,
		`-  other: "\(hidden\)"\n\+  other: "\(hidden, changed\)"`, `-  v: one\n\+  v: two`, "added ConfigMap argocd/new", "2 deleted, 3 changed, 1 added",
		"!hunter2|fish", "!argocd/a ", "!idle", "!ignored", "!\x1b")
	if n := strings.Count(o.Stderr, "helm template idle"); n != 1 {
		t.Errorf("an app that read nothing new was rendered %d times", n)
	}
	f.shows(f.run(1, "diff", "main", "--app", "root.yaml", "-o", "markdown").Stdout, `^\*\*Rendered objects: 2 deleted`, "<b>Deleted</b>.*Namespace old", "<details><summary><code>deleted ", "```diff\n@@", "!hunter2|fish")
	f.shows(f.run(1, "diff", "HEAD", "web").Stdout, "changed Secret default/s", "0 deleted, 2 changed, 1 added")
	if state() != before {
		t.Error("the checkout or its Git state changed")
	}

	f.shows(f.run(2, "diff", "absent", "web").Stderr, "no such revision")
}

// diff compares root.yaml's apps with HEAD.
func (f testFleet) diff(status int, flags ...string) testenv.Outcome {
	f.Helper()
	return f.run(status, append([]string{"diff", "HEAD", "--app", "root.yaml"}, flags...)...)
}

func TestEachAppStandsAlone(t *testing.T) {
	broken := cm("a") + "["
	f := newFleet(t, map[string]string{
		"root.yaml":  application("repaired", "path: repaired") + application("parent", "path: parent") + application("web", "path: web") + application("gone", "path: absent"),
		"web/a.yaml": cm("a"), "repaired/a.yaml": broken, "parent/a.yaml": application("child", "path: web"),
	})
	f.write(map[string]string{"web/b.yaml": cm("b"), "repaired/a.yaml": cm("a"), "parent/b.yaml": broken})
	o := f.diff(2)
	const breaks = "parent, in the working tree: parent/b.yaml"
	f.shows(o.Stdout, "Broken by this change\n  "+breaks, "Repaired\n  repaired, at HEAD: repaired/a.yaml",
		"Already failing\n  gone, on both sides: absent", "parent renders on only one side", `added in 2 objects.*ConfigMap argocd/b \(web\)`,
		"BROKEN: 0 deleted, 0 changed, 2 added; 1 app failed")
	f.shows(o.Stderr, "error: "+breaks, "!no app reads|repaired|gone")
	f.shows(f.diff(2, "-o", "markdown").Stdout, "<b>Broken by this change</b>", "repaired, at HEAD", "added in 2 objects")
	// The parent may hold an app that is asked for.
	f.shows(f.diff(2, "--only", "w*").Stdout, "parent, in the working tree", "1 added; 1 app failed")
	f.shows(f.diff(2, "--only", "absent").Stderr, "--only absent matches no app")
}

func deployment(name, version, image string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, labels: {version: %s}}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {
  metadata: {labels: {app: %[1]s, version: %[2]s}, annotations: {checksum/config: "%[4]x"}}, spec: {containers: [{name: main, image: %[3]q}]}}}}
`, name, version, image, sha256.Sum256([]byte(name+version)))
}

func TestARepeatedChangeIsShownOnce(t *testing.T) {
	many := func(version string) (text string) {
		for i := range 20 {
			text += deployment(fmt.Sprint("web", i), version, "web:1")
		}
		return text
	}
	f := newFleet(t, map[string]string{"root.yaml": application("a", "path: app") + application("b", "path: app"), "app/all.yaml": many("v1")})
	f.write(map[string]string{"app/all.yaml": many("v2")})
	o := f.diff(1)
	f.shows(o.Stdout, `changed in 40 objects of 2 apps: Deployment argocd/web0 \(a\), .* and 37 more\n labels:\n-  version: v1\n\+  version: v2\n`, `\+  \(a checksum\)`, "40 changed", "!@@")
	if n := strings.Count(o.Stdout, "\n"); n > 15 {
		t.Errorf("it takes %d lines", n)
	}
	if n := strings.Count(f.diff(1, "--full").Stdout, "\nchanged Deployment"); n != 40 {
		t.Errorf("--full shows %d objects", n)
	}
	f.shows(f.diff(1, "--ignore", "labels.version").Stdout, "checksum", "!version")
	f.diff(0, "--ignore", "labels.version", "--ignore", "annotations.checksum/*")

	f.write(map[string]string{"app/all.yaml": strings.Replace(strings.Replace(many("v2"), "web:1", "web:2", 1), "{app: web1}", "{app: web1, version: v2}", 1)})
	f.shows(f.diff(1, "--only", "a").Stdout, `fail the sync\n  Deployment argocd/web1 \(a\): spec.selector\nImages\n  web:1 → web:2 in Deployment argocd/web0 \(a\)\n`,
		`changed Deployment argocd/web0 \(a\)\n@@.*\n +version: v2\n`, `\+ +- image: "?web:2`, "changed in 20 objects of 1 app")
	var report struct {
		Changes []struct {
			Action, App, Kind, Name, Diff string
			Images                        []struct{ From, To string }
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(f.diff(1, "-o", "json").Stdout), &report))
	if c := report.Changes[0]; len(report.Changes) != 40 || c.Action+" "+c.App+" "+c.Kind+" "+c.Name+" "+c.Images[0].To != "changed a Deployment web0 web:2" || !strings.Contains(c.Diff, "version: v2") {
		t.Errorf("got %d changes, and first %+v", len(report.Changes), c)
	}
}

func TestAGeneratedConfigMapIsRenamed(t *testing.T) {
	var text string
	for i := range 300 {
		text += fmt.Sprintln("setting", i)
	}
	f := newFleet(t, map[string]string{"app/kustomization.yaml": "configMapGenerator: [{name: c, files: [f]}]", "app/f": text})
	f.write(map[string]string{"app/f": strings.Replace(text, "setting 150", "edited", 1)})
	f.shows(f.run(1, "diff", "HEAD", "app").Stdout, `changed ConfigMap default/c-\w+ \(app\)\nrenamed from c-\w+\n@@.*\n( .*\n){3}- +setting 150\n\+ +edited\n( .*\n){3}\n0 deleted, 1 changed, 0 added`)
}

func TestMarkdownFitsAComment(t *testing.T) {
	all := func(value string) (text string) {
		for i := range 200 {
			text += fmt.Sprintf("---\n%sdata: {v: %q}\n", cm(fmt.Sprint("c", i)), strings.Repeat(fmt.Sprint(value, i), 100))
		}
		return text
	}
	f := newFleet(t, map[string]string{"app/a.yaml": all("old"), "app/0.yaml": cm("text")})
	f.write(map[string]string{"app/a.yaml": all("new"), "app/0.yaml": cm("'<b>@team'") + "data: {v: \"```\\n</details>\\n\"}"})
	text := f.run(1, "diff", "HEAD", "app", "-o", "markdown").Stdout
	f.shows(text, "&lt;b&gt;@team", "\n````diff\n", "</details>\n(.*\n)*````\n", "Left out")
	for i := range 200 {
		f.shows(text, fmt.Sprintf(`default/c%d \(`, i))
	}
	if len(text) > 65_536 {
		t.Errorf("it has %d bytes", len(text))
	}
}

func TestSecretsInADiff(t *testing.T) {
	testenv.Need(t, "sops", "age-keygen")
	f := newFleet(t, map[string]string{
		"root.yaml": application("web", "path: web, plugin: {name: slipway}"), "web/slipway.yaml": "helm: {valueFiles: [secrets.yaml]}",
		"web/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "web/secrets.yaml": "password: swordfish\nuser: hunter2\nport: 54321\ndebug: false\n",
		"web/templates/a.yaml": cm("a") + `data:
  url: db://{{ .Values.user }}:{{ .Values.password }}@host
  header: Basic {{ printf "a:%s" .Values.password | b64enc }}
  types: {{ kindOf .Values.port }} {{ kindOf .Values.debug }}
  user: {{ .Values.user }}`,
	})
	key := filepath.Join(t.TempDir(), "key")
	withKey := f
	withKey.env = append(slices.Clip(f.env), "SOPS_AGE_KEY_FILE="+key)
	shell := func(script string) { testenv.Output(t, f.dir, withKey.env, "sh", "-ec", script) }
	shell(`age-keygen -o $SOPS_AGE_KEY_FILE; sops encrypt -i --age $(age-keygen -y $SOPS_AGE_KEY_FILE) web/secrets.yaml`)
	remote.Commit(t, f.dir, nil)
	f.diff(0, "--secrets", "placeholder")
	shell(`sops set web/secrets.yaml '["password"]' '"tunafish"'; sops set web/secrets.yaml '["debug"]' true`)

	for _, format := range []string{"text", "markdown", "json", "html"} {
		o := withKey.diff(1, "-o", format)
		f.shows(o.Stdout+o.Stderr, `header: Basic \(hidden, changed\)`, `db://\(hidden\)@host`, `\(hidden, changed\)@host`,
			`user: \(hidden\)`, "!fish|hunter2|YTp0dW5h|YTpzd29y")
	}
	f.shows(f.diff(2).Stderr, "the review is incomplete: web may depend on web/secrets.yaml.*is encrypted with SOPS")
	f.shows(f.diff(2, "--secrets", "placeholder").Stdout, "a boolean or a number can steer a template", "have placeholders",
		`may change encrypted file web/secrets.yaml`, `\+debug: \(unknown, may differ\)`,
		"types: float64 bool", `-  url: db://\(unknown\)@host`, `\+  url`, `\n   user: \(unknown\)`, "0 deleted, 0 changed, 0 added", "!standin")

	f.shows(f.run(0, "generate", "web", "--secrets", "placeholder").Stdout, `slipway/placeholder: "true"`)
	f.shows(withKey.run(0, "generate", "web").Stdout, "tunafish", "!standin")
	f.env = append(f.env, "ARGOCD_APP_NAME=web")
	f.shows(f.run(1, "generate", "web", "--secrets", "placeholder").Stderr, "only for dry runs")
}

func TestASecretThatAParentHandsDownIsHiddenByEveryCommand(t *testing.T) {
	testenv.Need(t, "sops", "age-keygen")
	f := newFleet(t, map[string]string{
		"root.yaml":                   application("parent", "path: parent, plugin: {name: slipway}"),
		"parent/slipway.yaml":         "helm: {valueFiles: [secrets.yaml]}",
		"parent/Chart.yaml":           "{apiVersion: v2, name: c, version: 1.0.0}",
		"parent/secrets.yaml":         "password: swordfish\n",
		"parent/templates/child.yaml": application("child", "path: {{ .Values.password }}"),
	})
	f.env = append(f.env, "SOPS_AGE_KEY_FILE="+filepath.Join(t.TempDir(), "key"))
	const encrypt = `age-keygen -o $SOPS_AGE_KEY_FILE; sops encrypt -i --age $(age-keygen -y $SOPS_AGE_KEY_FILE) parent/secrets.yaml`
	testenv.Output(t, f.dir, f.env, "sh", "-ec", encrypt)
	remote.Commit(t, f.dir, nil)
	for command, status := range map[string]int{
		"tree": 1, "tree -o json": 1, "tree -o mermaid": 1, "check": 2, "check -o json": 2, "diff HEAD": 0, "generate --recursive": 1,
	} {
		o := f.run(status, append(strings.Fields(command), "--app", "root.yaml")...)
		f.shows(o.Stdout+o.Stderr, `\(hidden\): no such file`, "!swordfish")
	}
}
