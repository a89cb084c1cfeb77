package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Load reads the chart at a directory or archive, with all its dependencies.
func Load(ctx context.Context, in *generators.Input, name string) (*chart.Chart, error) {
	return load(ctx, in, name, nil)
}

func load(ctx context.Context, in *generators.Input, name string, dependents []string) (*chart.Chart, error) {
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
	if err == nil {
		err = decryptOwnValues(in, name, files)
	}
	if err != nil {
		return nil, err
	}
	c, err := assemble(name, files)
	if err != nil {
		return nil, err
	}
	return c, dependencies{in, c, name, append(slices.Clip(dependents), resolved)}.complete(ctx)
}

// Fetch loads a remote chart. Its errors and objects are placed under ref.Name.
func Fetch(ctx context.Context, in *generators.Input, ref fetch.Ref) (*chart.Chart, error) {
	download, err := in.Remote.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	files, err := unpack(ref.String(), download.Data)
	if err != nil {
		return nil, err
	}
	c, err := assemble(ref.Name, files)
	if err != nil {
		return nil, err
	}
	return c, dependencies{in: in, chart: c, dir: ref.Name}.complete(ctx)
}

func assemble(dir string, files []*archive.BufferedFile) (*chart.Chart, error) {
	c, err := loader.LoadFiles(files)
	if err != nil {
		return nil, explainLoad(dir, c, err)
	}
	if v := c.Metadata.APIVersion; v != chart.APIVersionV1 && v != chart.APIVersionV2 {
		return nil, fmt.Errorf("%s: apiVersion is %q; it must be v1 or v2", path.Join(dir, ChartFile), v)
	}
	return c, nil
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

func readArchive(files *repo.FS, name string) ([]*archive.BufferedFile, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return unpack(name, data)
}

func unpack(name string, data []byte) ([]*archive.BufferedFile, error) {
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
