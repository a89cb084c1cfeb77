package plugin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sandbox"
)

// late holds the steps whose results are never stored, and the check after them.
type late struct {
	PinDigests bool
	Filters    []string
	Check      check
}

func (l late) pending() bool { return l.PinDigests || len(l.Filters) > 0 }

// complete does the late steps. Init leaves them to generate, and so returns no manifests.
func (j *job) complete(ctx context.Context, d *draft) (*Result, error) {
	result := d.Result
	result.Decrypted = result.Decrypted || len(d.Late.Filters) > 0 // Most filters fetch secrets.
	if j.Init {
		result.Manifests = nil
		return &result, nil
	}
	report := j.report()
	for _, warning := range result.Warnings {
		report.Warn(warning)
	}
	for _, reason := range result.Volatile {
		report.Volatile(reason)
	}
	objects, err := result.Objects()
	if err == nil && d.Late.PinDigests {
		report.Step("pin digests")
		err = j.pinDigests(ctx, objects)
	}
	for _, name := range d.Late.Filters {
		if err == nil {
			report.Step("filter " + name)
			objects, err = j.filter(ctx, name, objects, d.Late.Check)
		}
	}
	if err == nil {
		err = d.Late.Check.run(&result, objects, report, false, j.Policy.Limits.Output)
	}
	if err != nil {
		return nil, err
	}
	return &result, nil
}

func (j *job) pinDigests(ctx context.Context, objects []manifest.Object) error {
	users := map[string]manifest.Object{}
	kustomize.VisitImages(objects, func(o manifest.Object, image string) string {
		if _, seen := users[image]; !seen && !strings.Contains(image, "@") {
			users[image] = o
		}
		return image
	})
	images := slices.Sorted(maps.Keys(users))
	digests, err := generators.Collect(images, func(image string) ([]string, error) {
		download, err := j.remote.Get(ctx, fetch.Ref{Kind: fetch.Image, URL: image})
		if err != nil {
			return nil, fmt.Errorf("pinDigests: %s: %s: %w", users[image].Source, users[image], err)
		}
		return []string{download.Resolved}, nil
	})
	if err != nil {
		return err
	}
	kustomize.VisitImages(objects, func(_ manifest.Object, image string) string {
		if i, found := slices.BinarySearch(images, image); found {
			return image + "@" + digests[i]
		}
		return image
	})
	return nil
}

// filter passes the objects through a program of the operator's.
func (j *job) filter(ctx context.Context, name string, objects []manifest.Object, c check) ([]manifest.Object, error) {
	output, err := j.runFilter(ctx, name, objects)
	if err != nil {
		return nil, fmt.Errorf("filter %s: %w", name, err)
	}
	filtered, err := manifest.Parse("the output of the filter "+name, output)
	if err == nil && len(filtered) == 0 && len(objects) > 0 && !c.AllowEmpty {
		err = fmt.Errorf("filter %s: it printed no objects, and Argo CD would delete all that it has; set allowEmpty if that is meant", name)
	}
	sources := map[manifest.Identity]string{}
	for _, o := range objects {
		sources[o.Identity(c.Namespace)] = o.Source
	}
	for i, o := range filtered {
		filtered[i].Source = cmp.Or(sources[o.Identity(c.Namespace)], o.Source)
	}
	return filtered, err
}

func (j *job) runFilter(ctx context.Context, name string, objects []manifest.Object) ([]byte, error) {
	rules, rulesErr := j.rules()
	dir, dirErr := j.tempDir()
	if err := errors.Join(rulesErr, dirErr); err != nil {
		return nil, err
	}
	argv, err := rules.filter(name, j.project())
	if err != nil {
		return nil, err
	}
	// A filter has the sidecar's secrets, so nothing of the Application's may
	// steer it: argocd-vault-plugin would take its server from plugin.env.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, generators.PluginEnvPrefix) || strings.HasPrefix(name, "PARAM_") || name == ParametersVariable ||
			slices.Contains(generators.BuildVariables, name) || slices.Contains(fetch.AppLoginVariables, name)
	})
	for _, name := range generators.BuildVariables {
		if name != generators.KubeAPIVersions { // It can be too long for a program to start with.
			env = append(env, name+"="+j.vars[name])
		}
	}
	var stdin []byte
	for _, o := range objects {
		stdin = manifest.AppendYAML(append(stdin, "---\n"...), o.Data)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stdout, stderr bytes.Buffer
	most := j.Policy.Limits.Output
	printed := func() *limit.Meter { return limit.NewMeter("its output", most, limit.OutputVariable, stop) }
	command := sandbox.Command{Argv: argv, Dir: dir, Env: env, Sandbox: sandbox.Config{Mode: sandbox.Off}, Limits: j.Policy.Limits}
	outcome, err := sandbox.Run(ctx, j.self(), command, sandbox.Streams{Stdin: bytes.NewReader(stdin), Stdout: printed().Into(&stdout), Stderr: printed().Into(&stderr)})
	if err == nil && outcome.Failure != "" {
		const shown = 1000
		err = errors.New(strings.TrimSpace(outcome.Failure + "\n" + string(stderr.Bytes()[max(0, stderr.Len()-shown):])))
	}
	return stdout.Bytes(), err
}
