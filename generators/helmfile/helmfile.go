// Package helmfile runs the helmfile program as a build, with slipway's own helm and kustomize.
package helmfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/internal/manifest"
)

// Generator runs `helmfile template` in the app's directory.
type Generator struct {
	File, Environment, Namespace string
	Selectors, StateValuesFiles  []string
	StateValues                  [][]byte // YAML texts
	IncludeCRDs, SkipDeps        bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	vars := in.Env.Unprefixed(in.Plugin.Env)
	if err := refuseUnsupported(vars); err != nil {
		return nil, err
	}
	shared := generators.Peer[*build.Generator](in)
	options := build.Options{Inputs: shared.Inputs, Env: shared.Env, OtherTool: true, Helmfile: true}
	return build.Open(ctx, in, options, func(ctx context.Context, s *build.Session) ([]manifest.Object, error) {
		r := run{Generator: g, in: in, session: s, env: s.Env(vars)}
		r.env["HELM_NAMESPACE"] = in.Env.Get(generators.AppNamespace)
		if err := r.followPluginVariables(ctx); err != nil {
			return nil, err
		}
		text, err := r.template(ctx, in.Env.Unprefixed(nil))
		if err != nil {
			return nil, err
		}
		return s.Objects(in.Path(cmp.Or(g.File, In(in.Repo, in.Dir)))+" (rendered)", text)
	})
}

// run is one render.
type run struct {
	Generator
	in      *generators.Input
	session *build.Session
	env     map[string]string
	// scripts holds the shell text that has been expanded or run for the plugin's variables.
	scripts []string
}

// template returns what helmfile prints. Own holds the variables that the Application gives.
func (r *run) template(ctx context.Context, own map[string]string) ([]byte, error) {
	global, err := r.globalFlags()
	if err != nil {
		return nil, err
	}
	p, err := newProgram(r.session, r.in.Dir, r.env)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(global, []string{"template"}, r.templateFlags())
	// Helmfile then expects the repositories to be added already, and each build starts with none.
	if skipsRepositories.MatchString(strings.Join(args, " ")) || p.mentions(skipsRepositories) {
		p.addRepositories = slices.Concat(global, []string{"repos"})
	}
	if err := r.refuseUnread(ctx, p, own, args); err != nil {
		return nil, err
	}
	return p.template(ctx, args)
}

var skipsRepositories = regexp.MustCompile(`--skip-(deps|refresh)\b|\bskip(Deps|Refresh)\b`)

func (r *run) templateFlags() (args []string) {
	if r.IncludeCRDs {
		args = append(args, "--include-crds")
	}
	if r.SkipDeps {
		args = append(args, "--skip-deps")
	}
	if forHelm := append(capabilities(r.in.Env), r.options("HELM_TEMPLATE_OPTIONS")...); len(forHelm) > 0 {
		args = append(args, "--args="+strings.Join(forHelm, " "))
	}
	return append(args, r.options("HELMFILE_TEMPLATE_OPTIONS")...)
}

// globalFlags gives each value with its flag, in one word, so that none can become a flag itself.
func (r *run) globalFlags() (args []string, err error) {
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag+"="+value)
		}
	}
	expand := r.in.Env.Expand
	add("--environment", expand(r.Environment))
	add("--namespace", expand(r.Namespace))
	for _, selector := range r.Selectors {
		add("--selector", expand(selector))
	}
	var files []string
	for _, name := range r.StateValuesFiles {
		files = append(files, r.in.Path(expand(name)))
	}
	for i, text := range r.StateValues {
		files = append(files, r.in.Path(fmt.Sprintf(".slipway-state-%d", i)))
		err = errors.Join(err, r.session.WriteFile(files[len(files)-1], text))
	}
	for _, name := range files {
		abs, problem := r.session.Abs(name)
		add("--state-values-file", abs)
		err = errors.Join(err, problem)
	}
	if r.File != "" {
		abs, problem := r.session.Abs(r.in.Path(r.File))
		add("--file", abs)
		err = errors.Join(err, problem)
	}
	return append(args, r.options("HELMFILE_GLOBAL_OPTIONS")...), err
}

var (
	numericVersion = regexp.MustCompile(`\d+(\.\d+)+`)
	apiVersion     = regexp.MustCompile(`^[\w./-]+$`)
)

// capabilities returns helm's flags for the cluster. Helmfile splits them at spaces.
func capabilities(env *generators.Env) (flags []string) {
	if version := numericVersion.FindString(env.Get(generators.KubeVersion)); version != "" {
		flags = append(flags, "--kube-version="+version)
	}
	if versions := slices.DeleteFunc(env.APIVersions(), func(v string) bool { return !apiVersion.MatchString(v) }); len(versions) > 0 {
		flags = append(flags, "--api-versions="+strings.Join(versions, ","))
	}
	return flags
}
