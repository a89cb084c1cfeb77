package build

import (
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/settings"
)

// Spec is the generator's entry in the list.
var Spec = generators.Spec{Name: "build", New: func() generators.Generator { return &Generator{} }, AlsoTakes: helm.SharedSettings, Stoppable: true}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("build.dir", &g.Dir, "Where the steps run. The default is the directory of `configure.ac`, `configure` or the Makefile."),
		settings.ListOf("build.steps", &g.Steps, "list of steps", decodeStep, "Replaces autoreconf, configure and make. A step is a shell line, or `{command: [...], args: [...]}`."),
		settings.List("build.configureArgs", &g.ConfigureArgs, "Arguments for `./configure`."),
		settings.Text("build.makeDir", &g.MakeDir, "Where make runs, so that other apps are not built."),
		settings.List("build.targets", &g.Targets, "Targets for make."),
		settings.Pairs("build.env", &g.Env, "Variables for the steps. Build variables are expanded."),
		settings.List("build.outputs", &g.Outputs, "Globs for the files that hold the result. Each must match."),
		settings.Flag("build.stdout", &g.Stdout, "Takes the last step's standard output as the result."),
		settings.List("build.inputs", &g.Inputs, "Globs for all that the build reads outside the app's directory. It then sees nothing else, and can be cached."),
	}
}

// commandText tells a step given as YAML text from a shell line.
var commandText = regexp.MustCompile(`^\s*\{?\s*"?(command|args)"?:\s`)

func decodeStep(n settings.Node) (Step, error) {
	if n.IsScalar() && !commandText.MatchString(n.Value) {
		if strings.TrimSpace(n.Value) == "" {
			return Step{}, errors.New("the step is empty")
		}
		return Step{Line: n.Value}, nil
	}
	var command, args []string
	err := n.EachField(func(key string, value settings.Node) (err error) {
		switch key {
		case "command":
			command, err = settings.Items(value, settings.Node.Text)
		case "args":
			args, err = settings.Items(value, settings.Node.Text)
		default:
			err = errors.New(`a step has only command and args; quote a shell line that holds ": "`)
		}
		return err
	})
	if err == nil && len(command) == 0 {
		err = errors.New("the step has no command")
	}
	return Step{Argv: append(command, args...)}, err
}

// Detect implements generators.Detector.
func (g *Generator) Detect(in *generators.Input, evidence generators.Evidence) (string, error) {
	switch {
	case evidence == generators.Request && in.Plugin.Hosted():
		return "the app names it", nil
	case evidence == generators.Setting && in.HasSettings("build"):
		return "a build setting is given", nil
	case evidence == generators.Wrapper:
		if top, err := autotools(in); top != "" || err != nil {
			return path.Join(top, "configure") + " builds the app", err
		}
	case evidence == generators.Guess && in.Has(makefiles...) && !in.HasSettings(directory.Spec.Name):
		// A Makefile beside manifests is a helper, and is never run unasked.
		if found, err := in.Quiet().ManifestFiles(func(string) bool { return false }); len(found) == 0 {
			return "there is a Makefile, and no manifest", err
		}
	}
	return "", nil
}
