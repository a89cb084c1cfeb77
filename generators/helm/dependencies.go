package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// dependencies does the job of `helm dependency build` for one chart, in memory.
type dependencies struct {
	in    *generators.Input
	chart *chart.Chart
	dir   string
	// dependents ends with the chart's own directory. It is nil for a chart
	// that is not in the repository.
	dependents []string
	rebuild    rebuilding
}

// rebuilding says when all the archives in charts/ are replaced.
type rebuilding int

const (
	never     rebuilding = iota
	ifMissing            // if any dependency is missing
	always
)

// complete adds what charts/ lacks, at every depth: Helm would render a
// subchart without its own dependencies and say nothing.
func (d dependencies) complete(ctx context.Context) error {
	if d.rebuild == always && len(d.chart.Metadata.Dependencies) > 0 || d.rebuild == ifMissing && slices.ContainsFunc(d.chart.Metadata.Dependencies, d.isAbsent) {
		d.chart.SetDependencies(slices.DeleteFunc(d.chart.Dependencies(), d.isReplaced)...)
	} else {
		d.rebuild = never
	}
	for _, sub := range d.chart.Dependencies() {
		inner := dependencies{in: d.in, chart: sub, dir: path.Join(d.dir, "charts", sub.Name()), dependents: d.dependents}
		if err := inner.complete(ctx); err != nil {
			return err
		}
	}
	missing, err := d.missing()
	if err != nil {
		return err
	}
	added, err := generators.Collect(missing, func(dep chart.Dependency) ([]*chart.Chart, error) {
		found, err := d.obtain(ctx, dep)
		if err != nil {
			return nil, fmt.Errorf("%s: dependency %s: %w", d.file(), dep.Name, err)
		}
		return found, nil
	})
	d.chart.AddDependency(added...)
	// Helm loads subcharts in map order, which would show in the order of CRDs.
	slices.SortStableFunc(d.chart.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	return err
}

func (d dependencies) file() string { return path.Join(d.dir, ChartFile) }

// missing lists what must be obtained, at its locked version if there is a lock.
func (d dependencies) missing() ([]chart.Dependency, error) {
	var missing []chart.Dependency
	for i, dep := range d.chart.Metadata.Dependencies {
		if !d.needs(dep) {
			continue
		}
		wanted := *dep
		if lock := d.chart.Lock; lock != nil && d.chart.Parent() == nil {
			if !d.lockIsCurrent() {
				return nil, fmt.Errorf("%s: does not match the dependencies in %s; run helm dependency update", path.Join(d.dir, "Chart.lock"), ChartFile)
			}
			wanted.Version, wanted.Repository = lock.Dependencies[i].Version, lock.Dependencies[i].Repository
		}
		// Aliases of one chart share it.
		if !slices.ContainsFunc(missing, func(m chart.Dependency) bool { return m.Name == wanted.Name && m.Version == wanted.Version }) {
			missing = append(missing, wanted)
		}
	}
	return missing, nil
}

// isAbsent is Helm's test for a missing dependency, which goes by name alone.
// It is what makes Argo CD run `helm dependency build`.
func (d dependencies) isAbsent(dep *chart.Dependency) bool {
	return !slices.ContainsFunc(d.chart.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dep.Name })
}

// isReplaced reports whether a subchart gives way to what a rebuild gets.
func (d dependencies) isReplaced(sub *chart.Chart) bool {
	declared := d.chart.Metadata.Dependencies
	if slices.ContainsFunc(declared, func(dep *chart.Dependency) bool { return dep.Name == sub.Name() && dep.Repository == "" }) {
		return false
	}
	// Helm deletes every other archive, and no directory. Of a directory and a
	// download that both fit, it would render either; the download is the locked one.
	return !d.isUnpacked(sub) ||
		slices.ContainsFunc(declared, func(dep *chart.Dependency) bool { return dep.Name == sub.Name() && satisfies(sub, dep.Version) })
}

// isUnpacked reports whether a subchart was loaded from a directory in charts/.
func (d dependencies) isUnpacked(sub *chart.Chart) bool {
	own := sub.Raw[slices.IndexFunc(sub.Raw, func(f *common.File) bool { return f.Name == ChartFile || f.Name == "requirements.yaml" })]
	return slices.ContainsFunc(d.chart.Raw, func(f *common.File) bool {
		inSubchart, _ := path.Match("charts/*/"+own.Name, f.Name)
		return inSubchart && bytes.Equal(f.Data, own.Data)
	})
}

// needs reports whether a dependency must be obtained.
func (d dependencies) needs(dep *chart.Dependency) bool {
	if d.isAbsent(dep) || d.rebuild != never && dep.Repository != "" {
		return true
	}
	var held string
	for _, sub := range d.chart.Dependencies() {
		if sub.Name() != dep.Name {
			continue
		}
		if satisfies(sub, dep.Version) {
			return false
		}
		held = sub.Metadata.Version
	}
	// Argo CD renders what is there.
	d.in.Warnf("%s: dependency %s asks for version %s, but charts/ holds %s", d.file(), dep.Name, dep.Version, held)
	return false
}

// lockIsCurrent repeats Helm's digest of the dependencies.
func (d dependencies) lockIsCurrent() bool {
	lock := d.chart.Lock
	if len(lock.Dependencies) != len(d.chart.Metadata.Dependencies) || slices.Contains(lock.Dependencies, nil) {
		return false
	}
	var asked []*chart.Dependency
	for i, dep := range d.chart.Metadata.Dependencies {
		resolved := *dep
		if strings.HasPrefix(dep.Repository, "@") || strings.HasPrefix(dep.Repository, "alias:") {
			resolved.Repository = lock.Dependencies[i].Repository
		}
		asked = append(asked, &resolved)
	}
	matches := func(v manifest.Value) bool {
		text, err := json.Marshal(v)
		return err == nil && fmt.Sprintf("sha256:%x", sha256.Sum256(text)) == lock.Digest
	}
	return matches([][]*chart.Dependency{asked, lock.Dependencies}) ||
		d.chart.Metadata.APIVersion == chart.APIVersionV1 && matches(map[string][]*chart.Dependency{"dependencies": asked})
}

// obtain returns the dependency's chart, or none where Helm too does without.
func (d dependencies) obtain(ctx context.Context, dep chart.Dependency) (_ []*chart.Chart, err error) {
	var sub *chart.Chart
	local, isLocal := strings.CutPrefix(dep.Repository, "file://")
	switch isVendored := d.chart.Parent() != nil; {
	case d.in.ShallowDependencies && (isVendored || len(d.dependents) > 1):
		return d.leaveOut(dep)
	case isLocal && d.dependents != nil:
		sub, err = load(ctx, d.in, repo.Join(d.dir, local), d.dependents, never)
		if isVendored && errors.Is(err, fs.ErrNotExist) {
			return d.leaveOut(dep)
		}
	case isVendored:
		return d.leaveOut(dep)
	case d.dependents == nil:
		err = errors.New("is not in the chart's archive")
	case dep.Repository == "":
		err = errors.New("is not in charts/, and names no repository")
	default:
		sub, err = Fetch(ctx, d.in, fetch.Ref{Kind: fetch.Chart, URL: dep.Repository, Name: dep.Name, Version: dep.Version})
	}
	if err == nil && (sub.Name() != dep.Name || !satisfies(sub, dep.Version)) {
		err = fmt.Errorf("asks for version %s, but %s holds %s %s", dep.Version, fetch.WithoutLogin(dep.Repository), sub.Name(), sub.Metadata.Version)
	}
	return []*chart.Chart{sub}, err
}

func (d dependencies) leaveOut(dep chart.Dependency) ([]*chart.Chart, error) {
	d.in.Warnf("%s: dependency %s is not in charts/, and is left out", d.file(), dep.Name)
	return nil, nil
}

func satisfies(c *chart.Chart, version string) bool {
	return version == "" || chartutil.IsCompatibleRange(version, c.Metadata.Version)
}
