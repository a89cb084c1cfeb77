package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// layers lists the packages from the top down. Each may import only later ones.
var layers = []string{
	"cmd/slipway", "cmd/slipway/startup", "plugin/server", "plugin/server/cmp",
	"internal/schedule", "plugin/worker", "internal/watchdog", "plugin",
	// The review comes after the scheduler and the worker, so it cannot import them.
	"internal/outputdir", "internal/review/view", "internal/review/diff", "internal/review/check", "internal/review/fleet",
	"internal/review/source", "internal/review/mask", "internal/review/align", "internal/review/reach", "internal/argocd/api",
	"internal/argocd/controller", "internal/argocd", "internal/argocd/appset", "internal/argocd/record", "internal/schema",
	"internal/render", "internal/policy", "generators/all", aGenerator, "internal/patch", "generators", "internal/settings",
	"internal/stable", "internal/lookup", "internal/avp",
	"internal/sops", "internal/mirror", "internal/fetch", "internal/cache", "internal/git", "internal/sandbox", "internal/archive",
	"internal/repo", "internal/manifest", "internal/decoy", "internal/limit", "internal/printable", "internal/phrase",
	"internal/textdiff", "internal/cause", "internal/giturl",
}

// aGenerator stands for every generator's folder. One may build on another.
const aGenerator = "generators/NAME"

func layerOf(name string) int {
	if strings.HasPrefix(name, "generators/") && name != "generators/all" {
		name = aGenerator
	}
	return slices.Index(layers, name)
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/slipway/slipway/"
	listing := testenv.Output(t, ".", nil, "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`)
	seen := map[int]bool{}
	for line := range strings.Lines(listing) {
		names := strings.Fields(line)
		importer, ours := strings.CutPrefix(names[0], module)
		if !ours {
			continue
		}
		at := layerOf(importer)
		seen[at] = true
		if at < 0 {
			t.Errorf("%s has no place among the layers", importer)
		}
		for _, name := range names[1:] {
			imported, ours := strings.CutPrefix(name, module)
			if ours && layerOf(imported) < at {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
			// The command prints the tools' versions, and acts as a build's tools.
			if ours && layerOf(imported) == layerOf(aGenerator) && at < layerOf("generators/all") && importer != "cmd/slipway" {
				t.Errorf("%s imports the generator %s; it must go through the list", importer, imported)
			}
		}
	}
	if len(seen) != len(layers) {
		t.Errorf("the binary has %d of the %d layers", len(seen), len(layers))
	}
}

// These packages get all their input as arguments, which is what lets their tests be quick.
func TestComparingAndCheckingImportNoIO(t *testing.T) {
	forbidden := regexp.MustCompile(`^(os|io/fs|net|syscall)(/|$)|/internal/(git|fetch|cache|repo|review/source)$`)
	for _, name := range []string{"diff", "check", "view", "mask"} {
		imports := testenv.Output(t, testenv.Root(), nil, "go", "list", "-f", `{{join .Imports " "}}`, "./internal/review/"+name)
		for imported := range strings.FieldsSeq(imports) {
			if forbidden.MatchString(imported) {
				t.Errorf("internal/review/%s imports %s", name, imported)
			}
		}
	}
}
