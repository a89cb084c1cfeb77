package server_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// aliasBomb expands to 10^12 strings.
func aliasBomb() string {
	text := cm("bomb") + "l0: &l0 text\n"
	for i := range 12 {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 10))
	}
	return text
}

func TestRunawayInputHarmsNoOtherApp(t *testing.T) {
	testenv.SkipUnderRace(t)
	t.Parallel()
	const chart = "{apiVersion: v2, name: c, version: 1.0.0}"
	s := sidecar.Start(t, "SLIPWAY_CACHE_SIZE=0", "SLIPWAY_MEMORY_LIMIT=400Mi")
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"recursion":      {files{"app/a.jsonnet": "local f(n) = f(n + 1) + 1; f(0)"}, "app/a.jsonnet:1:14: max stack frames exceeded"},
		"tail recursion": {files{"app/a.jsonnet": "local f(n) = f(n + 1) tailstrict; f(0)"}, "jsonnet app/a.jsonnet: it recursed until"},
		"a huge range":   {files{"app/a.jsonnet": "std.range(0, 1e9)"}, "jsonnet app/a.jsonnet: the memory it needs is over the limit of 400Mi; raise it with SLIPWAY_MEMORY_LIMIT"},
		"a huge string":  {files{"app/Chart.yaml": chart, "app/templates/a.yaml": `{{ repeat 1500000000 "xx" }}`}, "helm template app: the memory it needs is over the limit"},
		"an endless tpl": {files{"app/Chart.yaml": chart, "app/values.yaml": "t: '{{ tpl .Values.t . }}'", "app/templates/a.yaml": "{{ tpl .Values.t . }}"}, "helm template app: it recursed until"},
		"aliases":        {files{"app/a.yaml": aliasBomb()}, "app/a.yaml: what its YAML aliases expand to is over the limit of 32Mi"},
		"in Kustomize":   {files{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": aliasBomb()}, "app/a.yaml: what its YAML aliases"},
		"in values":      {files{"app/Chart.yaml": chart, "app/values.yaml": aliasBomb()}, "app/values.yaml: what its YAML aliases"},
		"in settings":    {files{"app/slipway.yaml": aliasBomb()}, "app/slipway.yaml: what its YAML aliases"},
		"in a loop":      {files{"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": cm("a") + "x: &x [*x]"}, "app/a.yaml: what its YAML aliases"},
	} {
		t.Run(name+", in a command", func(t *testing.T) {
			env := append(testenv.Isolated(t), "SLIPWAY_MEMORY_LIMIT=400Mi")
			o := testenv.Run(t, testenv.Write(t, t.TempDir(), c.files), env, testenv.Binary(t), "generate", "app", "--repo-root=.")
			sidecar.CheckError(t, o.Stderr, c.want)
			if o.Status != 1 || o.Stdout != "" || strings.Contains(o.Stderr, "goroutine") {
				t.Errorf("generate gives %+v", o)
			}
			if o.PeakMB > 2*400 {
				t.Errorf("generate held %.0f MB under a limit of 400Mi", o.PeakMB)
			}
		})
		t.Run(name, func(t *testing.T) {
			runaway := inBackground(func() string { return s.Names(t.Context(), sidecar.Files(c.files)) })
			for {
				s.Want(t, plainApp(), "a")
				select {
				case got := <-runaway:
					sidecar.CheckError(t, got, c.want)
					return
				default:
				}
			}
		})
	}
}

// Each limit refuses an app by name, and lets it pass once raised: under serve,
// and in the command that the stock server runs.
func TestLimits(t *testing.T) {
	testenv.SkipUnderRace(t)
	t.Parallel()
	build := func(line string) files {
		return files{"app/slipway.yaml": fmt.Sprintf("build: {steps: [%q]}", line), "app/a.yaml": cm("a")}
	}
	padded := cm("a") + "pad: " + strings.Repeat("x", 200_000) + "\n"
	for name, c := range map[string]struct {
		variable, low, high string
		files               files
	}{
		"archive size":    {"SLIPWAY_MAX_ARCHIVE_SIZE", "100Ki", "1Mi", files{"app/a.yaml": cm("a"), ".git/pack": strings.Repeat("0", 200_000)}},
		"archive files":   {"SLIPWAY_MAX_ARCHIVE_FILES", "3", "4", files{"app/a.yaml": cm("a"), "b/c": ""}},
		"output":          {"SLIPWAY_MAX_OUTPUT_SIZE", "100Ki", "1Mi", files{"app/a.yaml": padded}},
		"standard output": {"SLIPWAY_MAX_OUTPUT_SIZE", "100Ki", "1Mi", files{"app/slipway.yaml": "build: {stdout: true, steps: [cat a]}", "app/a": padded}},
		"nesting":         {"SLIPWAY_MAX_YAML_DEPTH", "200", "400", files{"app/a.yaml": cm("a") + "x: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)}},
		"aliases":         {"SLIPWAY_MAX_YAML_ALIAS_SIZE", "100Ki", "1Mi", files{"app/a.yaml": strings.Replace(padded, "pad:", "pad: &p", 1) + "again: *p"}},
		"log":             {"SLIPWAY_MAX_BUILD_LOG", "100Ki", "1Mi", build("seq 50000")},
		"one file":        {"SLIPWAY_MAX_BUILD_DISK", "1Mi", "8Mi", build("head -c 2000000 /dev/zero > big")},
		"many files":      {"SLIPWAY_MAX_BUILD_DISK", "1Mi", "8Mi", build("touch $(seq -f ~/%g 500)")},
		"processes":       {"SLIPWAY_MAX_BUILD_PROCESSES", "10", "50", build("for i in $(seq 20); do sleep 2 & done; wait")},
		"build memory":    {"SLIPWAY_MEMORY_LIMIT", "100Mi", "1Gi", build("(head -c 150000000 /dev/zero; sleep 2) | tail -c 150000000 > /dev/null")},
		"worker memory":   {"SLIPWAY_MEMORY_LIMIT", "100Mi", "1Gi", files{"app/a.jsonnet": "{apiVersion: 'v1', kind: 'K', metadata: {name: 'a'}, n: std.length(std.range(0, 3e6))}"}},
		"time":            {"SLIPWAY_TIMEOUT", "1s", "1m0s", build("sleep 2")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if runtime.GOOS != "linux" && (name == "processes" || name == "build memory") {
				t.Skip("a build's processes are measured only on Linux")
			}
			sidecar.Start(t, c.variable+"="+c.low).WantError(t, sidecar.Files(c.files), c.variable, "limit of "+c.low)
			sidecar.Start(t, c.variable+"="+c.high).Want(t, sidecar.Files(c.files), "a")
			if strings.HasPrefix(name, "archive") {
				return
			}
			env := append(testenv.Isolated(t), "ARGOCD_APP_NAME=web", "SLIPWAY_ALLOW_BUILD=*", "SLIPWAY_SANDBOX=best-effort", c.variable+"="+c.low)
			o := testenv.Run(t, testenv.Write(t, t.TempDir(), c.files), env, testenv.Binary(t), "generate", "app")
			if sidecar.CheckError(t, o.Stderr, c.variable); o.Status != 1 || o.Stdout != "" {
				t.Errorf("generate gives %+v", o)
			}
		})
	}
}
