package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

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
	values, err := prepare(c, r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(name, ChartFile), err)
	}
	files, err := engine.Engine{CustomTemplateFuncs: templateFuncs(in.Report, c, name)}.RenderWithContext(ctx, c, values)
	if err != nil {
		return nil, explainTemplate(err, c.Name(), name)
	}
	return documents(in.Report, c, name, files, r)
}

func prepare(c *chart.Chart, r Release) (common.Values, error) {
	if c.Metadata.Type == "library" {
		return nil, errors.New("a library chart cannot be rendered on its own")
	}
	if err := chartutil.ValidateReleaseName(r.Name); err != nil {
		return nil, fmt.Errorf("release name %q must be a lower-case DNS name of at most 53 characters; set helm.releaseName", r.Name)
	}
	caps := common.DefaultCapabilities.Copy()
	caps.APIVersions = slices.Concat(caps.APIVersions, r.APIVersions)
	caps.HelmVersion.Version = Version()
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("%q is no Kubernetes version, such as 1.33.2", r.KubeVersion)
		}
		caps.KubeVersion = *version
	}
	if want := c.Metadata.KubeVersion; want != "" && !chartutil.IsCompatibleRange(want, caps.KubeVersion.String()) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and the cluster has %s", want, caps.KubeVersion.Version)
	}
	if err := chartutil.ProcessDependencies(c, r.Values); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{
		Name: r.Name, Namespace: cmp.Or(r.Namespace, "default"), Revision: 1,
		IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade,
	}
	// Helm's own validation would follow a $ref to any file or URL.
	top, err := util.ToRenderValuesWithSchemaValidation(c, r.Values, options, caps, true)
	if err != nil || r.SkipSchemaValidation {
		return top, err
	}
	merged, _ := top["Values"].(common.Values)
	return top, validate(c, merged)
}

// explainTemplate turns Helm's chart-name/templates/x into a path in the repository.
func explainTemplate(err error, chartName, dir string) error {
	start := regexp.MustCompile(`(^|[\s("])` + regexp.QuoteMeta(chartName) + `/(templates|charts)/`)
	prefix := strings.ReplaceAll(strings.TrimPrefix(dir+"/", "./"), "$", "$$")
	return errors.New(start.ReplaceAllString(err.Error(), "${1}"+prefix+"${2}/"))
}
