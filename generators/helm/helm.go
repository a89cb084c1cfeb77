// Package helm renders charts as `helm template` does for Argo CD.
package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// ChartFile marks a directory as a chart.
const ChartFile = "Chart.yaml"

// Generator renders the chart in the app's directory. Its fields are those of
// Argo CD's spec.source.helm.
type Generator struct {
	// RepoURL, Chart and ChartVersion name a remote chart to render instead.
	RepoURL, Chart, ChartVersion string

	ReleaseName             string
	Namespace               string
	KubeVersion             string
	APIVersions             []string
	ValueFiles              []string
	IgnoreMissingValueFiles bool
	Values                  []string // YAML texts, which the two versions of Helm read differently
	Parameters              map[string]string
	StringParameters        map[string]string
	FileParameters          map[string]string
	SkipCRDs                bool
	SkipTests               bool
	SkipSchemaValidation    bool
	PassCredentials         bool
	// Version takes effect as Input.HelmVersion, which other generators follow too.
	Version string
	// Shared takes effect as Input.Charts, in the same way.
	Shared generators.ChartSettings
}

// Generate implements generators.Generator.
func (g Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	in.Step("helm template " + in.Dir)
	values, err := g.MergedValues(ctx, in)
	if err != nil {
		return nil, err
	}
	release := Release{
		Name: g.ReleaseName, Namespace: g.Namespace, Values: values,
		KubeVersion: g.KubeVersion, APIVersions: g.APIVersions,
		IncludeCRDs: !g.SkipCRDs, SkipTests: g.SkipTests, SkipSchemaValidation: g.SkipSchemaValidation,
	}
	if release.Name == "" {
		release.Name = in.Env.AppName()
	}
	if release.Namespace == "" {
		release.Namespace = in.Env.Get(generators.AppNamespace)
	}
	release.UseCluster(in.Env)
	release.KubeVersion = cmp.Or(numericVersion.FindString(release.KubeVersion), release.KubeVersion)
	c, name, err := g.load(ctx, in)
	if err != nil {
		return nil, err
	}
	docs, err := Render(ctx, in, c, name, release)
	return Objects(docs), err
}

func (g Generator) load(ctx context.Context, in *generators.Input) (c *chart.Chart, name string, err error) {
	switch {
	case g.Chart == "" && g.RepoURL+g.ChartVersion == "":
		c, err = Load(ctx, in, in.Dir)
		return c, in.Dir, err
	case g.Chart == "" || g.RepoURL == "":
		return nil, "", errors.New("a remote chart needs both helm.repoURL and helm.chart")
	case g.ChartVersion == "":
		return nil, "", errors.New(`helm.chart needs helm.chartVersion; write "*" to follow the newest release`)
	}
	c, err = Fetch(ctx, in, fetch.Ref{Kind: fetch.Chart, URL: g.RepoURL, Name: g.Chart, Version: g.ChartVersion, PassCredentials: g.PassCredentials})
	return c, g.Chart, err
}

// ReadValues reads a values file of the repository, or one at an HTTP URL.
func ReadValues(ctx context.Context, in *generators.Input, name string) ([]byte, error) {
	if !IsURL(name) {
		return in.Repo.ReadFile(name)
	}
	download, err := in.Remote.Get(ctx, fetch.Ref{Kind: fetch.File, URL: name})
	return download.Data, err
}

// IsURL reports whether a values file is remote.
func IsURL(name string) bool { return strings.Contains(name, "://") }

// locate resolves a file's name from a setting.
func locate(in *generators.Input, name string) string {
	if IsURL(name) {
		return name
	}
	return in.Path(name)
}

// numericVersion is the part of a version that Argo CD passes on.
var numericVersion = regexp.MustCompile(`^v?\d+(\.\d+)+`)

// MergedValues merges the user's values in Helm's order.
func (g Generator) MergedValues(ctx context.Context, in *generators.Input) (Values, error) {
	files, err := g.valueFiles(in)
	if err != nil {
		return nil, fmt.Errorf("helm.valueFiles: %w", err)
	}
	values := Values{}
	for _, file := range files {
		data, err := file.read(ctx, in)
		if err != nil {
			return nil, fmt.Errorf("helm.valueFiles: %w", err)
		}
		more, err := DecryptValues(in, fetch.WithoutLogin(file.name), data)
		if err != nil {
			return nil, err
		}
		values = loader.MergeMaps(values, more)
	}
	for _, text := range g.Values {
		more, err := ParseValuesFile(in, "helm.values", []byte(text))
		if err != nil {
			return nil, err
		}
		values = loader.MergeMaps(values, more)
	}

	readFile := func(entry string) func([]rune) (manifest.Value, error) {
		return func([]rune) (manifest.Value, error) {
			file, err := parseEntry(entry)
			if err != nil {
				return nil, err
			}
			file.name = locate(in, file.name)
			data, err := file.read(ctx, in)
			return string(data), err
		}
	}
	for _, group := range []struct {
		setting string
		entries map[string]string
		set     func(key, value string) error
	}{
		{"helm.parameters", g.Parameters, func(k, v string) error { return strvals.ParseInto(k+"="+escapeCommas(v), values) }},
		{"helm.stringParameters", g.StringParameters, func(k, v string) error { return strvals.ParseIntoString(k+"="+escapeCommas(v), values) }},
		{"helm.fileParameters", g.FileParameters, func(k, v string) error { return strvals.ParseIntoFile(k+"=file", values, readFile(v)) }},
	} {
		for _, key := range slices.Sorted(maps.Keys(group.entries)) {
			if err := group.set(key, in.Env.Expand(group.entries[key])); err != nil {
				return nil, fmt.Errorf("%s: %s: %w", group.setting, key, err)
			}
		}
	}
	return values, nil
}

// escapeCommas keeps a value whole, as Argo CD does, unless it is a {list}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
}

// valueFiles expands globs in place. A file keeps its first position, and one
// that is also named outright stands where it is named.
func (g Generator) valueFiles(in *generators.Input) ([]valuesFile, error) {
	var entries, files []valuesFile
	named := map[string]bool{}
	for _, text := range g.ValueFiles {
		entry, err := parseEntry(in.Env.Expand(text))
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
		named[locate(in, entry.name)] = true
	}
	for _, entry := range entries {
		matches, err := matchFiles(in, entry.name)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 && !g.IgnoreMissingValueFiles && !entry.optional {
			return nil, cause.Reword(fs.ErrNotExist, in.Path(entry.name)+": no such file; add it, or set helm.ignoreMissingValueFiles")
		}
		for _, name := range matches {
			file := valuesFile{name: name, secret: entry.secret}
			if !slices.Contains(files, file) && (name == locate(in, entry.name) || !named[name]) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func matchFiles(in *generators.Input, entry string) ([]string, error) {
	if IsURL(entry) {
		return []string{entry}, nil
	}
	if !repo.IsGlob(entry) {
		kind, err := in.Repo.Kind(in.Path(entry))
		if kind == repo.Missing {
			return nil, err
		}
		return []string{in.Path(entry)}, nil
	}
	matches, err := in.Repo.Glob(in.Dir, entry)
	var files []string
	for _, m := range matches {
		if m.Kind == repo.File && !generators.IsSettings(m.Name) {
			files = append(files, m.Name)
		}
	}
	return files, err
}
