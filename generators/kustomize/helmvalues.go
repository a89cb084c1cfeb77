package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/kustomize/kyaml/yaml/merge2"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// valuesFile is a file that Kustomize would give to helm with -f.
type valuesFile struct {
	source string
	data   []byte
}

// chartValues merges an entry's values for the chart c, which is at dir.
func chartValues(ctx context.Context, in *generators.Input, c *chart.Chart, dir string, entry types.HelmChart) (helm.Values, error) {
	first, err := firstValuesFile(ctx, in, c, dir, entry)
	if err != nil {
		return nil, err
	}
	values, err := helm.DecryptValues(in, first.source, first.data)
	if err != nil {
		return nil, err
	}
	for _, name := range entry.AdditionalValuesFiles {
		file, err := readValuesFile(ctx, in, name)
		if err != nil {
			return nil, err
		}
		more, err := helm.DecryptValues(in, file.source, file.data)
		if err != nil {
			return nil, err
		}
		values = loader.MergeMaps(values, more)
	}
	return values, nil
}

func readValuesFile(ctx context.Context, in *generators.Input, name string) (valuesFile, error) {
	if !helm.IsURL(name) {
		name = in.Path(name)
	}
	data, err := helm.ReadValues(ctx, in, name)
	return valuesFile{fetch.WithoutLogin(name), data}, err
}

// firstValuesFile returns valuesFile, or else the chart's own, with valuesInline merged in.
func firstValuesFile(ctx context.Context, in *generators.Input, c *chart.Chart, dir string, entry types.HelmChart) (file valuesFile, err error) {
	if len(entry.ValuesInline) > 0 && entry.ValuesMerge == "replace" {
		data, err := yaml.Marshal(entry.ValuesInline)
		return valuesFile{"valuesInline", data}, err
	}
	if entry.ValuesFile != "" {
		file, err = readValuesFile(ctx, in, entry.ValuesFile)
	} else {
		file = ownValuesFile(c, dir)
	}
	if err != nil || len(entry.ValuesInline) == 0 {
		return file, err
	}
	fromFile, err := parseAsKustomize(in, file)
	if err != nil {
		return file, err
	}
	data, err := mergeInline(fromFile, entry)
	return valuesFile{file.source, data}, err
}

func ownValuesFile(c *chart.Chart, dir string) valuesFile {
	file := valuesFile{source: path.Join(dir, "values.yaml")}
	for _, f := range c.Raw {
		if f.Name == "values.yaml" {
			file.data = f.Data
		}
	}
	return file
}

// parseAsKustomize reads the first document of a values file as YAML 1.2, in
// which `off` is a string. Kustomize does so only to merge valuesInline.
func parseAsKustomize(in *generators.Input, file valuesFile) (*kyaml.RNode, error) {
	plain, err := in.Decrypt(file.source, file.data)
	if err != nil {
		return nil, err
	}
	text, err := in.Parser.Text(file.source, plain)
	if err != nil {
		return nil, err
	}
	warnOfSkipped(in, file.source, text, 0)
	node, err := kyaml.Parse(string(text))
	switch {
	case errors.Is(err, io.EOF):
		return kyaml.NewMapRNode(nil), nil
	case err != nil:
		return nil, manifest.YAMLError(file.source, err)
	}
	return node, nil
}

// mergeInline uses Kustomize's own merge, in which a null removes a key rather than setting it.
func mergeInline(fromFile *kyaml.RNode, entry types.HelmChart) ([]byte, error) {
	inline, err := kyaml.FromMap(entry.ValuesInline)
	if err != nil {
		return nil, err
	}
	stronger, weaker := inline, fromFile
	switch entry.ValuesMerge {
	case "", "override":
	case "merge":
		stronger, weaker = weaker, stronger
	default:
		return nil, fmt.Errorf("valuesMerge is %q, not one of override, merge, replace", entry.ValuesMerge)
	}
	var values helm.Values
	merged, err := merge2.Merge(stronger, weaker.Copy(), kyaml.MergeOptions{})
	if err == nil {
		values, err = merged.Map()
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n") // The rest quotes the values.
		return nil, errors.New("valuesInline does not fit the values file: " + cause)
	}
	return yaml.Marshal(values)
}
