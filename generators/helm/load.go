package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Load reads the chart at a directory or archive, with all its dependencies.
func Load(in *generators.Input, name string) (*chart.Chart, error) {
	return load(in, name, nil)
}

func load(in *generators.Input, name string, dependents []string) (*chart.Chart, error) {
	resolved, info, err := in.Repo.Resolve(name)
	if err != nil {
		return nil, err
	}
	if slices.Contains(dependents, resolved) {
		return nil, fmt.Errorf("%s: the chart depends on itself", name)
	}
	read := readDirectory
	if info.Kind == repo.File {
		read = readArchive
	}
	files, err := read(in.Repo, name)
	if err != nil {
		return nil, err
	}
	c, err := loader.LoadFiles(files)
	if err != nil {
		return nil, explainLoad(name, c, err)
	}
	if v := c.Metadata.APIVersion; v != chart.APIVersionV1 && v != chart.APIVersionV2 {
		return nil, fmt.Errorf("%s: apiVersion is %q; it must be v1 or v2", path.Join(name, ChartFile), v)
	}
	return c, complete(in, c, name, append(dependents, resolved))
}

func explainLoad(dir string, c *chart.Chart, err error) error {
	for _, f := range c.Raw {
		if path.Base(f.Name) == "values.yaml" && strings.Contains(err.Error(), "values.yaml") {
			if _, err := ParseValues(path.Join(dir, f.Name), f.Data); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%s: %w", path.Join(dir, ChartFile), err)
}

// complete adds the dependencies that charts/ lacks, at every depth: Helm
// would render a subchart without its own and say nothing.
func complete(in *generators.Input, c *chart.Chart, dir string, dependents []string) error {
	for _, sub := range c.Dependencies() {
		if err := complete(in, sub, path.Join(dir, "charts", sub.Name()), dependents); err != nil {
			return err
		}
	}
	for _, dep := range c.Metadata.Dependencies {
		if err := addDependency(in, c, dep, dir, dependents); err != nil {
			return fmt.Errorf("%s: dependency %s: %w", path.Join(dir, ChartFile), dep.Name, err)
		}
	}
	// Helm loads subcharts in map order, which would show in the order of CRDs.
	slices.SortStableFunc(c.Dependencies(), func(a, b *chart.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	return nil
}

func addDependency(in *generators.Input, c *chart.Chart, dep *chart.Dependency, dir string, dependents []string) error {
	var other *chart.Chart
	for _, sub := range c.Dependencies() {
		if sub.Name() != dep.Name {
			continue
		}
		if satisfies(sub, dep) {
			return nil
		}
		other = sub
	}
	local, isLocal := strings.CutPrefix(dep.Repository, "file://")
	switch {
	case other != nil && dep.Alias == "":
		in.Warnf("%s: dependency %s asks for version %s, but charts/ holds %s", path.Join(dir, ChartFile), dep.Name, dep.Version, other.Metadata.Version)
		return nil
	case !isLocal && c.Parent() != nil:
		in.Warnf("%s: dependency %s is not in charts/, and is left out", path.Join(dir, ChartFile), dep.Name)
		return nil
	case dep.Repository == "":
		return errors.New("is not in charts/, and names no repository")
	case !isLocal:
		return fmt.Errorf("is not in charts/: %w", generators.RemoteError(dep.Repository))
	}
	sub, err := load(in, repo.Join(dir, local), dependents)
	if c.Parent() != nil && errors.Is(err, fs.ErrNotExist) {
		in.Warnf("%s: dependency %s is not in charts/, and is left out", path.Join(dir, ChartFile), dep.Name)
		return nil
	}
	if err != nil {
		return err
	}
	if sub.Name() != dep.Name || !satisfies(sub, dep) {
		return fmt.Errorf("asks for version %s, but %s holds %s %s", dep.Version, dep.Repository, sub.Name(), sub.Metadata.Version)
	}
	c.AddDependency(sub)
	return nil
}

func satisfies(c *chart.Chart, dep *chart.Dependency) bool {
	return dep.Version == "" || chartutil.IsCompatibleRange(dep.Version, c.Metadata.Version)
}

func readArchive(files *repo.FS, name string) ([]*archive.BufferedFile, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	unpacked, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: is no chart archive: %w", name, err)
	}
	return unpacked, nil
}

// readDirectory stands in for Helm's, which follows links out of the repository.
func readDirectory(files *repo.FS, dir string) ([]*archive.BufferedFile, error) {
	rules, err := ignoreRules(files, path.Join(dir, ignore.HelmIgnore))
	if err != nil {
		return nil, err
	}
	var found []*archive.BufferedFile
	var visit func(name string, kind repo.Kind) error
	visit = func(name string, kind repo.Kind) error {
		rel, linked := repo.Rel(dir, name), kind == repo.Link
		if linked {
			// A link to a parent ends here, at the limit on links in one path.
			_, info, err := files.Resolve(name)
			if kind = info.Kind; err != nil && !rules.Ignore(rel, ignoreInfo{}) {
				return err
			}
		}
		switch {
		case rules.Ignore(rel, ignoreInfo{dir: kind == repo.Dir}):
			return fs.SkipDir
		case kind == repo.Dir && linked:
			return files.Walk(name, visit)
		case kind == repo.Dir:
			return nil
		}
		data, err := readChartFile(files, name, rel)
		found = append(found, &archive.BufferedFile{Name: rel, Data: data})
		return err
	}
	err = files.Walk(dir, visit)
	return found, err
}

// readChartFile cleans the text that Helm interprets. Files that templates
// embed keep their bytes.
func readChartFile(files *repo.FS, name, rel string) ([]byte, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	for strings.HasPrefix(rel, "charts/") && strings.Count(rel, "/") > 1 {
		rel = strings.SplitN(rel, "/", 3)[2]
	}
	switch top, _, _ := strings.Cut(rel, "/"); top {
	case ChartFile, "Chart.lock", "requirements.yaml", "values.yaml", "values.schema.json", "crds", "templates":
		data = manifest.Clean(data)
		// Latin-1 in a template's comment never reaches the output.
		return data, manifest.Screen(name, bytes.ToValidUTF8(data, nil))
	case "charts":
		if bytes.HasPrefix(data, []byte("version ")) {
			return nil, manifest.Screen(name, data)
		}
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func ignoreRules(files *repo.FS, name string) (*ignore.Rules, error) {
	data, err := files.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(manifest.Clean(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	rules.AddDefaults()
	return rules, nil
}

// ignoreInfo answers the one question that ignore rules ask of a file.
type ignoreInfo struct {
	fs.FileInfo
	dir bool
}

func (i ignoreInfo) IsDir() bool { return i.dir }
