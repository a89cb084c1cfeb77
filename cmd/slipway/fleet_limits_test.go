package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestATreeWithNoEndIsRefused(t *testing.T) {
	child := application("{{ $.Release.Name }}{{ . }}", "path: chart")
	f := newFleet(t, map[string]string{
		"root.yaml": application("a", "path: chart"), "chart/Chart.yaml": minimalChart,
		"chart/templates/a.yaml": "{{ range until 2 }}\n" + child + "{{ end }}",
	})
	f.shows(f.run(1, "tree", "--app", "root.yaml").Stderr, "one source creates apps of itself at more than 6 levels")
}

func TestTheOutputOfAllAppsIsBounded(t *testing.T) {
	var root string
	for i := range 12 {
		root += application(fmt.Sprint("app", i), "path: chart")
	}
	f := newFleet(t, map[string]string{
		"root.yaml": root, "chart/Chart.yaml": minimalChart, "chart/templates/a.yaml": cm("a") + "data: {k: {{ repeat 200000 `x` }}}",
	})
	f.env = append(f.env, "SLIPWAY_MAX_DRY_RUN_SIZE=1Mi")
	f.shows(f.run(0, "tree", "--app", "root.yaml").Stdout, "12 apps")

	f.write(map[string]string{"chart/templates/a.yaml": cm("{{ .Release.Name }}") + "data: {k: {{ repeat 200000 `x` }}}"})
	o := f.diff(2)
	f.shows(o.Stderr, "the output of all apps is over the limit of 1Mi; raise it with SLIPWAY_MAX_DRY_RUN_SIZE")
	if o.Stdout != "" {
		t.Error("a partial report:", o.Stdout)
	}
}

func TestAHugeFileOfApplicationsIsRefused(t *testing.T) {
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	f.write(map[string]string{"root.yaml": application("web", "path: web") + strings.Repeat("# A comment that is 32 bytes...\n", 1<<20)})
	for _, root := range []string{"root.yaml", "."} {
		f.shows(f.run(1, "tree", "--app", root).Stderr, "root.yaml: is over the limit of 32Mi")
	}
}

func TestAHugeUntrackedFileOfSettingsIsRefused(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a")})
	f.write(map[string]string{"huge.yaml": strings.Repeat("# A comment that is 32 bytes...\n", 1<<20+1)})
	for _, flag := range []string{"--clusters", "--plugins", "--argocd-config"} {
		f.shows(f.run(1, "tree", "--app", "root.yaml", flag, "huge.yaml").Stderr, "huge.yaml: is over the limit of 32Mi")
	}
}
