package patch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Filter is a program of the operator's that objects are passed through.
type Filter struct {
	Name string
	Argv []string
	// Self is the slipway binary, and Dir is where the program runs.
	Self, Dir  string
	AllowEmpty bool
}

// Apply returns the objects that the program prints.
func (f Filter) Apply(ctx context.Context, in *generators.Input, objects []manifest.Object) ([]manifest.Object, error) {
	output, err := f.run(ctx, in, manifest.Stream(objects))
	if err != nil {
		return nil, fmt.Errorf("filter %s: %w", f.Name, err)
	}
	filtered, err := in.Parser.Parse("the output of the filter "+f.Name, output)
	if err == nil && len(filtered) == 0 && len(objects) > 0 && !f.AllowEmpty {
		err = fmt.Errorf("filter %s: it printed no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant", f.Name)
	}
	namespace, sources := in.Env.Get(generators.AppNamespace), map[manifest.Identity]string{}
	for _, o := range objects {
		sources[o.Identity(namespace)] = o.Source
	}
	for i, o := range filtered {
		filtered[i].Source = cmp.Or(sources[o.Identity(namespace)], o.Source)
	}
	return filtered, err
}

func (f Filter) run(ctx context.Context, in *generators.Input, stdin []byte) ([]byte, error) {
	// A filter has the sidecar's secrets, so nothing of the Application's may
	// steer it: argocd-vault-plugin would take its server from plugin.env.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, generators.PluginEnvPrefix) || strings.HasPrefix(name, "PARAM_") || name == settings.ParametersVariable ||
			slices.Contains(generators.BuildVariables, name) || slices.Contains(fetch.AppLoginVariables, name)
	})
	for _, name := range generators.BuildVariables {
		if name != generators.KubeAPIVersions { // It can be too long for a program to start with.
			env = append(env, name+"="+in.Env.Get(name))
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stdout, stderr bytes.Buffer
	printed := func() *limit.Meter { return limit.NewMeter("its output", in.Limits.Output, limit.OutputVariable, stop) }
	command := sandbox.Command{Argv: f.Argv, Dir: f.Dir, Env: env, Sandbox: sandbox.Config{Mode: sandbox.Off}, Limits: in.Limits}
	outcome, err := sandbox.Run(ctx, f.Self, command, sandbox.Streams{Stdin: bytes.NewReader(stdin), Stdout: printed().Into(&stdout), Stderr: printed().Into(&stderr)})
	if err == nil && outcome.Failure != "" {
		const shown = 1000
		err = errors.New(strings.TrimSpace(outcome.Failure + "\n" + string(stderr.Bytes()[max(0, stderr.Len()-shown):])))
	}
	return stdout.Bytes(), err
}
