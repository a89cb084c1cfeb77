package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// setWithNote returns an ApplicationSet with Go templates, whose apps render web and have an annotation.
func setWithNote(name, generator, note string) string {
	set := applicationSet(name, generator, name+"-{{.env}}", "web")
	set = strings.Replace(set, "spec: {generators", "spec: {goTemplate: true, generators", 1)
	return strings.Replace(set, "template: {metadata: {", fmt.Sprintf("template: {metadata: {annotations: {note: %q}, ", note), 1)
}

const oneElement = "{list: {elements: [{env: prod}]}}"

func TestAnApplicationSetPastALimitFailsAlone(t *testing.T) {
	testenv.SkipUnderRace(t)
	const merge = "{merge: {mergeKeys: [name], generators: [{clusters: {values: {a: b}}}, " +
		"{list: {elements: [{name: in-cluster, values: {a: c}}]}}]}}"
	f := newFleet(t, map[string]string{"web/a.yaml": cm("a")})
	f.env = append(f.env, "SLIPWAY_MEMORY_LIMIT=256Mi", "SLIPWAY_MAX_OUTPUT_SIZE=1Mi")
	for _, c := range []struct{ generator, note, timeout, want string }{
		{oneElement, `{{repeat 1500000000 "x"}}`, "0", "over the limit of 256Mi; raise it with SLIPWAY_MEMORY_LIMIT"},
		{oneElement, "{{range 100000000000}}text{{end}}", "0", "over the limit of 1Mi; raise it with SLIPWAY_MAX_OUTPUT_SIZE"},
		{oneElement, "{{range 100000000000000}}{{end}}", "3s", "stopped at the time limit of 3s"},
		{oneElement, `{{$d := dict}}{{$_ := set $d "d" $d}}{{$d}}`, "0", "it recursed until it ran out of memory|over the limit of 256Mi"},
		{merge, "", "0", "merge: Argo CD's controller crashes"},
	} {
		f.write(map[string]string{"root.yaml": setWithNote("bad", c.generator, c.note) + setWithNote("good", oneElement, "")})
		f.shows(f.run(1, "tree", "--app", "root.yaml", "--timeout", c.timeout).Stdout, "bad +failed", c.want, "good-prod .* 1 object", "1 failed")
	}
}

func TestAGitGeneratorInAWorkerFollowsLinksAndNamesBadFiles(t *testing.T) {
	generator := fmt.Sprintf("{git: {repoURL: %q, revision: HEAD, files: [{path: 'envs/*.yaml'}]}}", fleetURL)
	f := newFleet(t, map[string]string{
		"root.yaml": setWithNote("web", generator, ""), "web/a.yaml": cm("a"), "envs/prod.yaml": "env: prod", "shared/test.yaml": "env: test",
	})
	testenv.Must(t, os.Symlink("../shared/test.yaml", filepath.Join(f.dir, "envs/test.yaml")))
	f.generates("web-prod web-test")
	testenv.Must(t, os.Symlink("../../secret.yaml", filepath.Join(f.dir, "envs/outside.yaml")))
	f.shows(f.run(1, "generate", "--app", "root.yaml").Stderr, "git: envs/outside.yaml: leads outside the repository")
}

func TestRandomValuesInAnApplicationSetAreNoDifference(t *testing.T) {
	const note = `{{now}} {{randAlphaNum 9}} {{uuidv4}} {{keys (dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5)}}`
	f := newFleet(t, map[string]string{"root.yaml": setWithNote("web", oneElement, note), "web/a.yaml": cm("a")})
	f.write(map[string]string{"root.yaml": "# A comment.\n" + setWithNote("web", oneElement, note)})
	f.run(0, "diff", "HEAD", "--app", "root.yaml")
	f.write(map[string]string{"root.yaml": setWithNote("web", oneElement, note+" edited")})
	f.shows(f.run(1, "diff", "HEAD", "--app", "root.yaml").Stdout, "web-prod", "edited")
}
