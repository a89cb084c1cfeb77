// Package tanka renders the Tanka environment that an Application names in TK_ENV, as Tanka's plugins for Argo CD do.
package tanka

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/settings"
)

// variable is the entry of plugin.env that names the environment.
const variable = "TK_ENV"

// Spec is the generator's entry in the list.
var Spec = generators.Spec{
	Name: "tanka", New: func() generators.Generator { return &Generator{} },
	AlsoTakes: append([]string{jsonnet.Spec.Name}, helm.SharedSettings...),
}

// Generator finds the environment, and leaves the rest to the jsonnet generator.
type Generator struct {
	Dir string
}

// Settings implements generators.Generator.
func (g *Generator) Settings() settings.Table {
	return settings.Table{
		settings.Text("tanka.dir", &g.Dir, "The directory that `TK_ENV` is a path in. By default, both `environments` and `.` are tried."),
	}
}

// Generate implements generators.Generator.
func (g *Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	evaluator := *generators.Peer[*jsonnet.Generator](in)
	wanted := strings.TrimSpace(in.Env.Get(generators.PluginEnvPrefix + variable))
	if err := checkUnread(in); err != nil {
		return nil, err
	}
	switch {
	case wanted != "" && evaluator.Main != "":
		return nil, fmt.Errorf("plugin.env: %s and the setting jsonnet.main both name the entry file; remove either", variable)
	case wanted != "":
		if err := g.choose(in, wanted, &evaluator); err != nil {
			return nil, fmt.Errorf("plugin.env: %s: %w", variable, err)
		}
	case evaluator.Main == "" && !in.Has(jsonnet.MainFile):
		return nil, fmt.Errorf("%s: has no %s; name the environment with %s in plugin.env", in.Dir, jsonnet.MainFile, variable)
	}
	return evaluator.Generate(ctx, in)
}

// choose points the evaluator at the environment. Some plugins run `tk show environments/$TK_ENV`, and others `tk show $TK_ENV`.
func (g *Generator) choose(in *generators.Input, wanted string, evaluator *jsonnet.Generator) error {
	dirs := []string{"environments", "."}
	if g.Dir != "" {
		dirs = []string{g.Dir}
	}
	var tried, found []string
	for _, dir := range dirs {
		entry := path.Join(in.Path(dir), wanted)
		if path.Ext(entry) != ".jsonnet" {
			entry = path.Join(entry, jsonnet.MainFile)
		}
		tried = append(tried, entry)
		kind, err := in.Repo.Kind(entry)
		if err != nil {
			return err
		}
		if kind == repo.File && !slices.Contains(found, entry) {
			found = append(found, entry)
		}
	}
	switch {
	case len(found) > 1:
		return fmt.Errorf(`could mean %s; set tanka.dir to "environments" or "."`, strings.Join(found, " or "))
	case len(found) == 1:
		evaluator.Main = "/" + found[0]
	case in.Has(jsonnet.MainFile) && evaluator.Environment == "":
		evaluator.Environment = wanted // tk too takes an argument that is no path for an inline environment's name.
	default:
		return fmt.Errorf("there is no %s", strings.Join(tried, " and no "))
	}
	return nil
}

// tkArguments matches the entries of plugin.env by which some plugins pass more arguments to tk.
var tkArguments = regexp.MustCompile(`^(TK|TANKA)_|ARGS$|FLAGS$|OPTS$`)

// checkUnread keeps an app from being rendered in silence without what its old plugin passed to tk.
func checkUnread(in *generators.Input) (problems error) {
	unread := in.Env.Unread()
	in.Env.PluginEnv() // This ties the cached result to all of plugin.env, so that a new entry is checked too.
	for _, name := range unread {
		message := fmt.Sprintf("plugin.env: the tanka generator does not read %s; "+
			"the settings jsonnet.extVars, jsonnet.tlas and jsonnet.environment replace the flags of tk", name)
		if tkArguments.MatchString(name) {
			problems = errors.Join(problems, errors.New(message))
		} else {
			in.Warn(message)
		}
	}
	return problems
}
