package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/slipway/slipway/generators"
)

// Release is what `helm template` takes besides the chart.
type Release struct {
	Name                 string
	Namespace            string
	Values               Values
	KubeVersion          string
	APIVersions          []string
	IncludeCRDs          bool
	NoHooks              bool
	SkipTests            bool
	SkipSchemaValidation bool
	IsUpgrade            bool
	// Untrimmed keeps the end of the last document, which only `helm template` trims.
	Untrimmed bool
}

// UseCluster takes the capabilities that r does not set from the cluster.
func (r *Release) UseCluster(env *generators.Env) {
	if r.KubeVersion == "" {
		r.KubeVersion = env.Get(generators.KubeVersion)
	}
	if len(r.APIVersions) == 0 {
		r.APIVersions = env.APIVersions()
	}
}

// Template renders the chart at a directory or archive, in Helm's order.
func Template(ctx context.Context, in *generators.Input, name string, r Release) ([]Document, error) {
	c, err := Load(ctx, in, name)
	if err != nil {
		return nil, err
	}
	return Render(ctx, in, c, name, r)
}

// Render is Template for a chart that is loaded already, which it changes.
// Errors and objects are placed under name.
func Render(ctx context.Context, in *generators.Input, c *chart.Chart, name string, r Release) ([]Document, error) {
	p, err := prepare(ctx, in, c, r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(name, ChartFile), err)
	}
	var crdFiles []chart.CRD
	if r.IncludeCRDs {
		crdFiles = c.CRDObjects()
	}
	finishCRDs := parseCRDs(in, crdFiles, name)
	files, err := execute(ctx, in, c, name, r, p.run)
	crds, crdErr := finishCRDs()
	if err != nil {
		return nil, explainTemplate(err, c.Name(), name)
	}
	if crdErr != nil {
		return nil, crdErr
	}
	return documents(in, name, crds, files, r)
}

// prepared is a chart that is ready for one version of Helm's engine.
type prepared struct {
	// values are the chart's and the release's, merged.
	values Values
	run    engineFunc
}

func prepare(ctx context.Context, in *generators.Input, c *chart.Chart, r Release) (p *prepared, err error) {
	if c.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be rendered on its own")
	}
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name %q must be a lower-case DNS name of at most 53 characters; set helm.releaseName", r.Name)
	}
	if in.HelmVersion == generators.Helm3 {
		p, err = prepare3(c, r)
	} else {
		p, err = prepare4(ctx, c, r)
	}
	if err != nil || r.SkipSchemaValidation || in.Decoys.SkipChecks {
		return p, err
	}
	return p, validate(ctx, in, c, p.values)
}

// prepare4 merges the values, and applies aliases, conditions and tags to c's dependencies.
func prepare4(ctx context.Context, c *chart.Chart, r Release) (*prepared, error) {
	caps := common.DefaultCapabilities.Copy()
	caps.APIVersions = slices.Concat(caps.APIVersions, r.APIVersions)
	caps.HelmVersion.Version = Version(generators.Helm4)
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, badKubeVersion(r.KubeVersion)
		}
		caps.KubeVersion = *version
	}
	if err := checkKubeVersion(c, caps.KubeVersion.String()); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(c, r.Values); err != nil {
		return nil, err
	}
	newTop := func() (common.Values, error) {
		// Helm's own validation would follow a $ref to any file or URL.
		return util.ToRenderValuesWithSchemaValidation(c, r.Values, r.options(), caps, true)
	}
	top, err := newTop()
	if err != nil {
		return nil, err
	}
	values, _ := top["Values"].(common.Values)
	nextTop := startingWith(top, newTop)
	run := func(funcs template.FuncMap) (map[string]string, error) {
		top, err := nextTop()
		if err != nil {
			return nil, err
		}
		return engine.Engine{CustomTemplateFuncs: funcs}.RenderWithContext(ctx, c, top)
	}
	return &prepared{values: values, run: run}, nil
}

// startingWith returns first, and then new values on each call. Templates can change their values, so no two runs may share any.
func startingWith[V any](first V, makeNew func() (V, error)) func() (V, error) {
	used := false
	return func() (V, error) {
		if used {
			return makeNew()
		}
		used = true
		return first, nil
	}
}

func (r *Release) options() common.ReleaseOptions {
	return common.ReleaseOptions{
		Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"), Revision: 1,
		IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade,
	}
}

func badKubeVersion(version string) error {
	return fmt.Errorf("%q is no Kubernetes version, such as 1.33.2", version)
}

func checkKubeVersion(c *chart.Chart, have string) error {
	want := c.Metadata.KubeVersion
	if want != "" && !chartutil.IsCompatibleRange(want, have) {
		return fmt.Errorf("the chart needs Kubernetes %s, and the cluster has %s", want, have)
	}
	return nil
}

// explainTemplate turns Helm's chart-name/templates/x into a path in the repository.
func explainTemplate(err error, chartName, dir string) error {
	start := regexp.MustCompile(`(^|[\s("])` + regexp.QuoteMeta(chartName) + `/(templates|charts)/`)
	prefix := strings.ReplaceAll(strings.TrimPrefix(dir+"/", "./"), "$", "$$")
	return errors.New(start.ReplaceAllString(err.Error(), "${1}"+prefix+"${2}/"))
}

// Version returns the release of Helm that is linked for a major version. The
// library itself knows only its major and minor number.
func Version(major generators.HelmVersion) string {
	name := string(cmp.Or(major, generators.Helm4))
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "helm.sh/helm/"+name {
				return module.Version
			}
		}
	}
	return name + ".0.0" // A test binary may list no modules.
}
