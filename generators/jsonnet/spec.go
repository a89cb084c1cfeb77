package jsonnet

import (
	"errors"
	"fmt"
	"path"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "jsonnet", New: func() generators.Generator { return &Generator{} }, AlsoTakes: helm.SharedSettings, Replaces: []generators.Replacement{
	{Pattern: "TK_ENV", With: "generator: tanka, or jsonnet.main to the environment's main.jsonnet"},
}}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("jsonnet.main", &g.Main, "The entry file. The default is `main.jsonnet`."),
		settings.List("jsonnet.libs", &g.Libs, "Directories to import from; the last wins."),
		settings.Pairs("jsonnet.extVars", &g.ExtVars, "Strings for `std.extVar`. Build variables are expanded."),
		settings.Pairs("jsonnet.extCode", &g.ExtCode, "Code for `std.extVar`. Build variables are expanded."),
		settings.Pairs("jsonnet.tlas", &g.TLAs, "Top-level arguments, as strings. Build variables are expanded."),
		settings.Pairs("jsonnet.tlaCode", &g.TLACode, "Top-level arguments, as code. Build variables are expanded."),
		settings.Text("jsonnet.environment", &g.Environment, "The name of the Tanka environment to render, where `main.jsonnet` has several inline."),
	}
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	if evidence == generators.Setting && g.Main != "" {
		return "jsonnet.main is set", nil
	}
	if evidence == generators.Marker && in.Has(MainFile) {
		if _, inProject := in.Repo.FindUp(in.Dir, ProjectFile); inProject || in.Has(specFile) {
			return "there is main.jsonnet, with spec.json or jsonnetfile.json", nil
		}
		return "", refuseUnknownProject(in)
	}
	return "", nil
}

// refuseUnknownProject returns an error if a jsonnetfile.json above the part that Argo CD
// sent would change the result: with one, main.jsonnet is the whole app.
func refuseUnknownProject(in *generators.Input) error {
	if in.Repo.Sent() == "." || in.HasSettings("directory") {
		return nil
	}
	others, err := in.Quiet().ManifestFiles(func(name string) bool { return path.Base(name) == MainFile })
	if err != nil || len(others) == 0 {
		return err
	}
	return fmt.Errorf("%s: counts beside %s only if there is no %s above, and the directory above %s %w; or set generator to directory or jsonnet",
		others[0], MainFile, ProjectFile, in.Repo.Sent(), repo.ErrNotSent)
}

// Verify makes sure that taking main.jsonnet alone drops nothing, unless a setting says that it is the whole app.
func (g *Generator) Verify(in *generators.Input, _ []manifest.Object) error {
	if g.Main != "" || !in.Detected() {
		return nil
	}
	found, err := in.ManifestFiles(func(name string) bool { return path.Base(name) == specFile || in.Repo.WasRead(name) })
	for _, name := range found {
		message := fmt.Sprintf("%s: is beside %s, which never reads it; set generator to directory to render both, or to jsonnet to leave it out", name, MainFile)
		if path.Ext(name) != ".jsonnet" {
			return errors.New(message)
		}
		in.Warn(message)
	}
	return err
}
