package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// chartSpec is a HelmChart's spec, and a HelmRelease's spec.chart.spec.
type chartSpec struct {
	Chart                    string       `json:"chart"`
	Version                  string       `json:"version"`
	SourceRef                reference    `json:"sourceRef"`
	ReconcileStrategy        string       `json:"reconcileStrategy"`
	ValuesFile               string       `json:"valuesFile"`
	ValuesFiles              []string     `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool         `json:"ignoreMissingValuesFiles"`
	Verify                   manifest.Map `json:"verify"`
}

type helmRepositorySpec struct {
	URL             string `json:"url"`
	Type            string `json:"type"`
	Insecure        bool   `json:"insecure"`
	PassCredentials bool   `json:"passCredentials"`
}

// referredChart loads the chart that a chartRef names.
func (e *expansion) referredChart(ctx context.Context, k key) (c *chart.Chart, err error) {
	if k.Kind == kindArtifact {
		return e.generatedChart(ctx, k)
	}
	if k.Kind != kindChart && k.Kind != kindOCI {
		return nil, fmt.Errorf("spec.chartRef.kind is %q; it must be OCIRepository, HelmChart or ExternalArtifact", k.Kind)
	}
	o, err := e.find(k, false)
	if err != nil {
		return nil, err
	}
	if k.Kind == kindOCI {
		c, err = e.layerChart(ctx, o)
	} else {
		c, err = e.helmChart(ctx, o, k, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k, err)
	}
	return c, nil
}

func (e *expansion) generatedChart(ctx context.Context, k key) (*chart.Chart, error) {
	source, err := e.artifact(ctx, k)
	if err != nil {
		return nil, err
	}
	files, dir := repo.New(source.tree), "."
	if entries, _ := files.ReadDir(dir); len(entries) == 1 && entries[0].Kind == repo.Dir {
		dir = entries[0].Name
	}
	return helm.LoadAsFlux(ctx, e.in.At(files, dir), dir)
}

func (e *expansion) layerChart(ctx context.Context, o manifest.Object) (*chart.Chart, error) {
	ref, _, err := e.layer(ctx, o)
	if err != nil {
		return nil, err
	}
	download, err := e.in.Remote.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	c, err := helm.Fetch(ctx, e.in, ref)
	if err != nil {
		return nil, err
	}
	tag, notVersion := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(ref.Version, "_", "+"), "v"))
	if own, err := semver.NewVersion(c.Metadata.Version); notVersion == nil && err == nil && !tag.Equal(own) {
		return nil, fmt.Errorf("the tag %s holds version %s of the chart, which Flux refuses", ref.Version, own)
	}
	return c, setBuild(c, short(download.Resolved))
}

// short returns the first 12 digits of a commit or digest.
func short(revision string) string {
	revision = revision[strings.Index(revision, ":")+1:]
	return revision[:min(len(revision), 12)]
}

// setBuild changes the chart's version as Flux does, which shows in most charts' labels.
func setBuild(c *chart.Chart, metadata string) error {
	version, err := semver.NewVersion(c.Metadata.Version)
	if err == nil {
		*version, err = version.SetMetadata(metadata)
	}
	if err != nil {
		return fmt.Errorf("the chart's version %q: %w", c.Metadata.Version, err)
	}
	c.Metadata.Version = version.String()
	return nil
}

func (e *expansion) helmChart(ctx context.Context, o manifest.Object, k key, chain []key) (*chart.Chart, error) {
	spec, err := decodeSpec[chartSpec](o, "interval suspend accessFrom")
	if err != nil {
		return nil, err
	}
	return e.chart(ctx, spec, k.Namespace, chain)
}

// packagedChart is a HelmChart as a source of files.
func (e *expansion) packagedChart(ctx context.Context, o manifest.Object, k key, chain []key) (artifact, error) {
	c, err := e.helmChart(ctx, o, k, chain)
	if err != nil {
		return artifact{}, err
	}
	tree := newOverlay(nil)
	var add func(dir string, c *chart.Chart) error
	add = func(dir string, c *chart.Chart) error {
		for _, f := range c.Raw {
			if !strings.HasPrefix(f.Name, "charts/") {
				tree.write(path.Join(dir, f.Name), f.Data)
			}
		}
		metadata, err := yaml.Marshal(c.Metadata)
		tree.write(path.Join(dir, helm.ChartFile), metadata)
		for _, sub := range c.Dependencies() {
			err = cmp.Or(err, add(path.Join(dir, "charts", sub.Name()), sub))
		}
		return err
	}
	err = add(c.Name(), c)
	if o.Text("spec", "valuesFile") != "" || manifest.Get(o.Data, "spec", "valuesFiles") != nil {
		tree.add(path.Join(c.Name(), "values.yaml"), func() ([]byte, error) { return yaml.Marshal(c.Values) })
	}
	return artifact{tree, func() string { return "" }, "@" + k.Name + "/"}, err
}

func (e *expansion) chart(ctx context.Context, spec chartSpec, namespace string, chain []key) (c *chart.Chart, err error) {
	if spec.Verify != nil {
		return nil, errVerify
	}
	var build []string
	var files *repo.FS
	if from := spec.SourceRef.from(namespace); from.Kind == kindHelmRepo {
		c, err = e.publishedChart(ctx, from, spec)
		if err != nil {
			return nil, err
		}
		tree := newOverlay(nil)
		for _, f := range c.Raw {
			tree.write(f.Name, f.Data)
		}
		files = repo.New(tree)
	} else {
		source, err := e.artifact(ctx, from, chain...)
		if err != nil {
			return nil, err
		}
		files = repo.New(source.tree)
		c, err = helm.LoadAsFlux(ctx, e.in.At(files, within(spec.Chart)), within(spec.Chart))
		if err != nil {
			return nil, fmt.Errorf("%s%w", source.label, err)
		}
		if spec.ReconcileStrategy == "Revision" {
			build = append(build, short(source.revision()))
			if build[0] == "" {
				return nil, errors.New("reconcileStrategy: Revision needs the source's commit, which is not known")
			}
		}
	}
	if replaced, err := e.replaceValues(c, spec, files); err != nil {
		return nil, fmt.Errorf("valuesFiles: %w", err)
	} else if replaced {
		// Flux puts the HelmChart's generation here, which starts at 1.
		build = append(build, "1")
	}
	if len(build) == 0 {
		return c, nil
	}
	return c, setBuild(c, strings.Join(build, "."))
}

func (e *expansion) publishedChart(ctx context.Context, from key, spec chartSpec) (*chart.Chart, error) {
	o, err := e.find(from, false)
	if err != nil {
		return nil, err
	}
	source, err := decodeSpec[helmRepositorySpec](o, inertInSource)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	return helm.Fetch(ctx, e.in, fetch.Ref{
		Kind: fetch.Chart, URL: source.URL, Name: spec.Chart, Version: spec.Version,
		PlainHTTP: source.Insecure, PassCredentials: source.PassCredentials,
	})
}

// replaceValues puts the values files in place of the chart's own values.yaml.
func (e *expansion) replaceValues(c *chart.Chart, s chartSpec, files *repo.FS) (bool, error) {
	names := s.ValuesFiles
	if s.ValuesFile != "" {
		names = slices.Concat([]string{s.ValuesFile}, names)
	}
	// Flux takes this one name for the default, whatever the source.
	if len(names) == 0 || len(names) == 1 && path.Clean(names[0]) == "values.yaml" {
		return false, nil
	}
	merged := helm.Values{}
	for _, name := range names {
		if s.SourceRef.Kind == kindHelmRepo && path.Clean(name) == "values.yaml" {
			merged = loader.MergeMaps(merged, c.Values)
			continue
		}
		data, err := files.ReadFile(within(name))
		if errors.Is(err, fs.ErrNotExist) && s.IgnoreMissingValuesFiles {
			continue
		} else if err != nil {
			return false, err
		}
		values, err := e.readValues(name, data)
		if err != nil {
			return false, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	c.Values = merged
	return true, nil
}
