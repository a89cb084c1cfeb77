package argocd

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/settings"
)

type command struct{ Command, Args []string }

func (c command) argv() []string {
	if len(c.Command) == 0 {
		return nil
	}
	return slices.Concat(c.Command, c.Args)
}

// isOwn reports whether it is `slipway VERB`, with any flags.
func (c command) isOwn(verb string) bool {
	argv := c.argv()
	return len(argv) > 1 && path.Base(argv[0]) == "slipway" && argv[1] == verb
}

// withoutEnv returns slipway's own generate command without an `env ARGOCD_ENV_NAME=VALUE...` before it, and those variables.
// Any Application can set such a variable, so it needs no grant. Any other command is returned as it is.
func (c command) withoutEnv() (_ command, variables map[string]string) {
	argv := c.argv()
	if len(argv) == 0 || path.Base(argv[0]) != "env" {
		return c, nil
	}
	variables = map[string]string{}
	for argv = argv[1:]; len(argv) > 0; argv = argv[1:] {
		name, value, isVariable := strings.Cut(argv[0], "=")
		if !isVariable || value == "" || !strings.HasPrefix(name, generators.PluginEnvPrefix) {
			break
		}
		variables[name] = value
	}
	if rest := (command{Command: argv}); rest.isOwn("generate") {
		return rest, variables
	}
	return c, nil
}

// inProcessGenerate is withoutEnv for the generate command. If slipway could not take that command's place, because
// of the plugin's init or the command's arguments, the command is returned whole, and runs like any other plugin's.
func (s pluginSpec) inProcessGenerate(parse FlagParser) (_ command, variables map[string]string) {
	generate, variables := s.Generate.withoutEnv()
	if variables == nil {
		return s.Generate, nil
	}
	if _, err := parse(generate.argv()[2:]); err != nil || s.Init.unlessOwn("init") != nil {
		return s.Generate, nil
	}
	return generate, variables
}

// unlessOwn returns nothing for a command that slipway does in place.
func (c command) unlessOwn(verb string) []string {
	if c.isOwn(verb) {
		return nil
	}
	return c.argv()
}

type pluginSpec struct {
	Version         string
	Init, Generate  command
	ProvideGitCreds bool
	Discover        struct {
		FileName string
		Find     struct {
			command
			Glob string
		}
	}
	Parameters struct {
		Static  []settings.Field
		Dynamic command
	}
}

func parsePlugin(o manifest.Object, annotations manifest.Map, parse FlagParser) (p Plugin, err error) {
	var spec pluginSpec
	err = manifest.Decode(o.Data["spec"], &spec)
	find := spec.Discover.Find
	generate, variables := spec.inProcessGenerate(parse)
	p.Plugin = generators.Plugin{
		Name: strings.TrimSuffix(o.Name()+"-"+spec.Version, "-"),
		Init: spec.Init.unlessOwn("init"), Generate: generate.unlessOwn("generate"),
		FileName: spec.Discover.FileName, Glob: find.Glob, Find: find.unlessOwn("discover"),
		Static: spec.Parameters.Static, Dynamic: spec.Parameters.Dynamic.unlessOwn("parameters"),
	}
	p.Discovery, p.ProvideGitCreds = p.Discovers() || find.isOwn("discover"), spec.ProvideGitCreds
	switch {
	case err != nil:
	case o.Name() == "" || strings.Contains(p.Name, "/"):
		err = errors.New("it needs a metadata.name with no slash in it")
	case generate.argv() == nil:
		err = errors.New("it has no spec.generate.command")
	case !p.Hosted() && p.Init != nil:
		err = errors.New("its generate is slipway's, so its init cannot be another command; make that a step in build.steps")
	case !p.Hosted():
		err = p.readFlags(generate.argv()[2:], variables, parse)
	}
	if err == nil {
		err = p.readAnnotations(annotations)
	}
	if err != nil {
		return p, fmt.Errorf("%s: %s: %w", o.Source, o, err)
	}
	return p, nil
}

func (p *Plugin) readAnnotations(annotations manifest.Map) (err error) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		text := fmt.Sprint(annotations[key])
		list := strings.Fields(strings.NewReplacer(",", " ", ":", " ").Replace(text))
		switch {
		case key == "slipway/network":
			p.Network, err = limit.ParseBool(text)
		case key == "slipway/env":
			p.Env = policy.Variables(list)
		case key == "slipway/read":
			p.Read, err = grantedPaths(list)
		case key == "slipway/aliases" && strings.Contains(text, "/"):
			err = errors.New("a name cannot hold a slash")
		case key == "slipway/aliases":
			p.Aliases = list
		case strings.HasPrefix(key, "slipway/"):
			err = errors.New("is none of slipway/network, slipway/env, slipway/read and slipway/aliases")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		if key == "slipway/env" || key == "slipway/read" || key == "slipway/network" && p.Network {
			for _, entry := range list {
				p.Grants = append(p.Grants, key+": "+entry)
			}
		}
	}
	return nil
}

// grantedPaths replaces each $NAME by the paths that this process's variable holds, if any.
func grantedPaths(entries []string) (paths []string, err error) {
	for _, entry := range entries {
		variable, isVariable := strings.CutPrefix(entry, "$")
		switch {
		case isVariable:
			for _, name := range filepath.SplitList(os.Getenv(variable)) {
				if filepath.IsAbs(name) {
					paths = append(paths, name)
				}
			}
		case filepath.IsAbs(entry):
			paths = append(paths, entry)
		default:
			return nil, errors.New("each path must be absolute, or be $NAME of a variable that holds one")
		}
	}
	return paths, nil
}

// readFlags takes the settings among the flags of `slipway generate` as the plugin's defaults.
func (p *Plugin) readFlags(args []string, variables map[string]string, parse FlagParser) (err error) {
	p.Flags, err = parse(args)
	if err != nil {
		return fmt.Errorf("slipway generate: %w", err)
	}
	if len(variables) > 0 {
		maps.Copy(variables, p.Flags.Env)
		p.Flags.Env = variables
	}
	p.Defaults = p.Flags.Params
	table := render.Settings()
	defaults, err := table.FromParams(manifest.Parser{}, "slipway generate", p.Defaults)
	for i := 0; err == nil && i < len(defaults); i++ {
		_, _, err = table.Apply(defaults[i])
	}
	return err
}
