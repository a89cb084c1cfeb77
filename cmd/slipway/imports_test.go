package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// layers lists the packages from the top down. Each may import only later ones.
var layers = []string{
	"cmd/slipway", "plugin/server", "plugin/server/cmp", "plugin/apps", "plugin/apps/appset", "plugin/worker", "plugin", "plugin/steps", "plugin/cache",
	"generators/clusterapi", "generators/flux", "generators/build", "generators/build/tools", "generators/directory", "generators/jsonnet", "generators/jsonnet/fast", "generators/kustomize", "generators/helm", "generators",
	"internal/sops", "internal/fetch", "internal/sandbox", "internal/archive", "internal/repo", "internal/manifest", "internal/limit",
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/slipway/slipway/"
	listing := testenv.Output(t, ".", nil, "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`)
	seen := 0
	for line := range strings.Lines(listing) {
		names := strings.Fields(line)
		importer, ours := strings.CutPrefix(names[0], module)
		if !ours {
			continue
		}
		seen++
		at := slices.Index(layers, importer)
		if at < 0 {
			t.Errorf("%s has no place among the layers", importer)
		}
		for _, name := range names[1:] {
			if imported, ours := strings.CutPrefix(name, module); ours && slices.Index(layers, imported) < at {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
		}
	}
	if seen != len(layers) {
		t.Errorf("the binary has %d of our packages, and the layers list %d", seen, len(layers))
	}
}
