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
	IncludeCRDs                  bool
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	vars := in.Env.Unprefixed()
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
		args, err := r.arguments()
		if err != nil {
			return nil, err
		}
		text, err := Run(ctx, s, in.Dir, r.env, args...)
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
}

// arguments gives each value with its flag, in one word, so that none can become a flag itself.
func (r *run) arguments() (args []string, err error) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag+"="+value)
			}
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
	args = slices.Concat(args, r.options("HELMFILE_GLOBAL_OPTIONS"), []string{"template"})
	if r.IncludeCRDs {
		args = append(args, "--include-crds")
	}
	add("--args", strings.Join(append(capabilities(r.in.Env), r.options("HELM_TEMPLATE_OPTIONS")...), " "))
	return append(args, r.options("HELMFILE_TEMPLATE_OPTIONS")...), err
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

// Run returns what the helmfile program prints in dir. The session must have been opened for it.
func Run(ctx context.Context, s *build.Session, dir string, env map[string]string, args ...string) ([]byte, error) {
	program, found := s.Find("helmfile")
	if !found {
		return nil, fmt.Errorf("%s: helmfile is not installed; slipway's default image has it, and its makers publish it at https://github.com/helmfile/helmfile/releases", dir)
	}
	// Helmfile decrypts only once it has found helm-secrets, whose job our helm does.
	env["HELM_PLUGINS"], env["HELMFILE_UPGRADE_NOTICE_DISABLED"] = s.HelmPlugins(), "true"
	return s.Run(ctx, build.Command{Title: "helmfile template", Argv: append([]string{program, "--no-color"}, args...), Dir: dir, Env: env, Capture: true})
}
