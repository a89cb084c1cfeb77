package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// steering matches what a terminal, a browser or a CI system would act on.
var steering = regexp.MustCompile(`[\x1b\r\x{9b}\x{202e}]|(?m)^\s*::stop-commands::|##\[`)

func TestARepositorysTextStaysText(t *testing.T) {
	t.Parallel()
	const text = `"marker \u001b[2J \u009b2J \r \u202e ##[group]a\n::stop-commands::token\n"`
	dir := t.TempDir()
	app := func(name string) string {
		return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {project: default, " +
			"destination: {name: in-cluster}, source: {repoURL: 'https://git.example/a.git', path: " + name + "}}}\n"
	}
	remote.Commit(t, dir, map[string]string{
		"apps.yaml":              app("fails") + app("changes"),
		"fails/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"fails/templates/a.yaml": testenv.ConfigMap("a"),
		"changes/a.yaml":         testenv.ConfigMap("b"),
	})
	testenv.Write(t, dir, map[string]string{
		"fails/templates/a.yaml": "{{ fail " + text + " }}",
		"changes/a.yaml":         testenv.ConfigMap("b") + "data: {a: \"marker \\u202e\\n::stop-commands::token\\n\"}\n" + text + ": unknown",
		"traces/a.jsonnet":       "std.trace(" + text + ", {apiVersion: 'v1', kind: 'K', metadata: {name: 'a'}})",
	})
	const apps = " --app apps.yaml --repo-map https://git.example/a.git=."
	for _, command := range []string{
		"generate fails", "generate fails --logformat json", "init fails", "explain fails", "generate traces --verbose -o json", "generate" + apps,
		"diff HEAD" + apps, "diff HEAD -o markdown" + apps, "diff HEAD -o json" + apps, "diff HEAD -o html" + apps,
		"check" + apps, "check -o github" + apps, "check -o json" + apps,
		"tree" + apps, "tree -o mermaid" + apps, "tree -o json" + apps,
	} {
		o := testenv.Run(t, dir, testenv.Isolated(t), append([]string{testenv.Binary(t)}, strings.Fields(command)...)...)
		if all := o.Stdout + o.Stderr; steering.MatchString(all) || !strings.Contains(all, "marker") {
			t.Errorf("%s prints %.2000q", command, all)
		}
	}
}
