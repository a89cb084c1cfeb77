package jsonnet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	gojsonnet "github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

const defaultNameFormat = `{{ snakecase (print .kind "_" .metadata.name) }}`

// toolOptions is the opts of helmTemplate, of which kustomizeBuild uses the
// first two. As in Tanka, the case of a key does not matter.
type toolOptions struct {
	CalledFrom, NameFormat string

	Values                          map[string]json.RawMessage
	Namespace, KubeVersion          string
	APIVersions                     []string
	IncludeCRDs, SkipTests, NoHooks bool
}

// tool makes objects from the directory or archive at name.
type tool func(ctx context.Context, in *generators.Input, name string, args []string, opts toolOptions) ([]nativeValue, error)

// toolNatives are the functions for which Tanka runs another program.
func toolNatives(ctx context.Context, in *generators.Input, charts *chartTree) []*gojsonnet.NativeFunction {
	define := func(name string, params ast.Identifiers, run tool) *gojsonnet.NativeFunction {
		// Jsonnet evaluates a field anew for each object that inherits it.
		results := map[string]nativeValue{}
		return native(name, params, len(params)-1, func(args []string, rest []nativeValue) (nativeValue, error) {
			options, err := json.Marshal(rest[0])
			if err != nil {
				return nil, err
			}
			key := fmt.Sprintf("%q%s", args, options)
			if results[key] == nil {
				result, err := callTool(ctx, in, run, args, options)
				if err != nil {
					return nil, err
				}
				results[key] = result
			}
			return results[key], nil
		})
	}
	return []*gojsonnet.NativeFunction{
		define("helmTemplate", ast.Identifiers{"name", "chart", "opts"}, charts.helmTemplate),
		define("kustomizeBuild", ast.Identifiers{"path", "opts"}, kustomizeBuild),
	}
}

// callTool takes the last of args for a path from the calling file.
func callTool(ctx context.Context, in *generators.Input, run tool, args []string, options []byte) (nativeValue, error) {
	opts := toolOptions{IncludeCRDs: true}
	if err := decodeJSON(options, &opts); err != nil {
		return nil, fmt.Errorf("opts: %w", err)
	}
	if opts.CalledFrom == "" {
		return nil, errors.New("opts.calledFrom is not set; pass std.thisFile")
	}
	name := path.Join(repo.Join(".", path.Dir(opts.CalledFrom)), args[len(args)-1])
	defer in.Step(in.CurrentStep())
	objects, err := run(ctx, in, name, args, opts)
	if err != nil {
		return nil, err
	}
	return byName(objects, cmp.Or(opts.NameFormat, defaultNameFormat))
}

func (t *chartTree) helmTemplate(
	ctx context.Context, in *generators.Input, name string, args []string, opts toolOptions,
) ([]nativeValue, error) {
	chart, err := t.resolveChart(name)
	if err != nil {
		return nil, err
	}
	in.Step("helm template " + chart)
	release := helm.Release{
		Name: args[0], Namespace: opts.Namespace, KubeVersion: opts.KubeVersion, APIVersions: opts.APIVersions,
		IncludeCRDs: opts.IncludeCRDs, SkipTests: opts.SkipTests, NoHooks: opts.NoHooks,
	}
	release.UseCluster(in.Env)
	// Values go by way of text, so that templates get the types of a values file.
	values, err := manifest.FromGo(opts.Values)
	if err == nil && values != nil {
		release.Values, err = helm.ParseValues(in.Parser, "opts.values", manifest.AppendJSON(nil, values))
	}
	if err != nil {
		return nil, err
	}
	docs, err := helm.Template(ctx, in.At(in.Repo, chart), chart, release)
	if err != nil {
		return nil, err
	}
	return generators.Collect(docs, func(doc helm.Document) ([]nativeValue, error) {
		_, within, _ := strings.Cut(doc.Template, "/")
		return parseYAML(path.Join(chart, within)+" (rendered)", doc.Text)
	})
}

func kustomizeBuild(ctx context.Context, in *generators.Input, name string, _ []string, _ toolOptions) ([]nativeValue, error) {
	dir, _, err := in.Repo.Resolve(name)
	if err != nil {
		return nil, err
	}
	objects, err := kustomize.Generator{}.Build(ctx, in.At(in.Repo, dir))
	if err != nil {
		return nil, err
	}
	return generators.Collect(objects, func(o manifest.Object) ([]nativeValue, error) {
		v, err := parseJSON(manifest.AppendJSON(nil, o.Data))
		return []nativeValue{v}, err
	})
}

// byName keys objects by a template, which can reach neither the environment nor the network.
func byName(objects []nativeValue, format string) (nativeValue, error) {
	namer, err := template.New("opts.nameFormat").Funcs(sprig.HermeticTxtFuncMap()).Parse(format)
	if err != nil {
		return nil, err
	}
	named := map[string]nativeValue{}
	for _, v := range objects {
		data, _ := v.(manifest.Map)
		if len(data) == 0 {
			continue
		}
		var name strings.Builder
		if err := namer.Execute(&name, data); err != nil {
			return nil, err
		}
		if named[name.String()] != nil {
			return nil, fmt.Errorf("%s gets the key %q, as does another object; set an opts.nameFormat that tells them apart", manifest.Object{Data: data}, name.String())
		}
		named[name.String()] = data
	}
	return named, nil
}
