package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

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
// If charts/ lacks one, it gets them all anew, as `helm dependency build` does.
func Load(ctx context.Context, in *generators.Input, name string) (*chart.Chart, error) {
	return load(ctx, in, name, nil, ifMissing)
}

// LoadAsFlux is Load, but gets only the dependencies that charts/ lacks.
func LoadAsFlux(ctx context.Context, in *generators.Input, name string) (*chart.Chart, error) {
	return load(ctx, in, name, nil, never)
}

func load(ctx context.Context, in *generators.Input, name string, dependents []string, rebuild rebuilding) (*chart.Chart, error) {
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
	files, err := read(in, name)
	if err == nil {
		err = openOwnValues(in, name, files)
	}
	if err != nil {
		return nil, err
	}
	c, err := assemble(in, name, files)
	if err != nil {
		return nil, err
	}
	return c, dependencies{in: in, chart: c, dir: name, dependents: append(slices.Clip(dependents), resolved), rebuild: rebuild}.complete(ctx)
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
	c, err := assemble(in, ref.Name, files)
	if err != nil {
		return nil, err
	}
	return c, dependencies{in: in, chart: c, dir: ref.Name}.complete(ctx)
}

func assemble(in *generators.Input, dir string, files []*archive.BufferedFile) (*chart.Chart, error) {
	loadFiles := loader.LoadFiles
	if in.HelmVersion == generators.Helm3 {
		loadFiles = loadFiles3
	}
	c, err := loadQuickly(loadFiles, files)
	if err != nil {
		return nil, explainLoad(in, dir, files, err)
	}
	// Helm 3 takes any apiVersion.
	if v := c.Metadata.APIVersion; in.HelmVersion != generators.Helm3 && v != chart.APIVersionV1 && v != chart.APIVersionV2 {
		return nil, fmt.Errorf("%s: apiVersion is %q; it must be v1 or v2", path.Join(dir, ChartFile), v)
	}
	return c, nil
}

func explainLoad(in *generators.Input, dir string, files []*archive.BufferedFile, err error) error {
	for _, f := range files {
		if ownValues.MatchString(f.Name) && strings.Contains(err.Error(), "values.yaml") {
			if _, err := parseValues(in.Parser, in.HelmVersion, path.Join(dir, f.Name), f.Data); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("%s: %w", path.Join(dir, ChartFile), err)
}

func readArchive(in *generators.Input, name string) ([]*archive.BufferedFile, error) {
	data, err := in.Repo.ReadFile(name)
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
func readDirectory(in *generators.Input, dir string) ([]*archive.BufferedFile, error) {
	files := in.Repo
	rules, err := ignoreRules(files, path.Join(dir, ignore.HelmIgnore))
	if err != nil {
		return nil, err
	}
	var names []string
	var visit func(name string, kind repo.Kind) error
	visit = func(name string, kind repo.Kind) error {
		rel, linked := repo.Rel(dir, name), kind == repo.Link
		if linked {
			// A link to a parent ends here, at the limit on links in one path.
			_, info, err := files.Resolve(name)
			kind = info.Kind
			if err != nil && !rules.Ignore(rel, ignoreInfo{}) {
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
		names = append(names, name)
		return nil
	}
	if err := files.Walk(dir, visit); err != nil {
		return nil, err
	}
	return generators.Collect(names, func(name string) ([]*archive.BufferedFile, error) {
		rel := repo.Rel(dir, name)
		data, err := readChartFile(in, name, rel)
		return []*archive.BufferedFile{{Name: rel, Data: data}}, err
	})
}

// subchartDirs matches the way from a chart to the unpacked subchart that a file is in.
var subchartDirs = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*`)

// readChartFile returns the bytes that Helm would read: all but a byte order
// mark. Line ends count, as a template may be hashed or quoted. Only a file
// that Helm cannot use is converted.
func readChartFile(in *generators.Input, name, rel string) ([]byte, error) {
	data, err := in.Repo.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	rel = strings.TrimPrefix(rel, subchartDirs.FindString(rel))
	switch top, _, _ := strings.Cut(rel, "/"); top {
	case ChartFile, "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml":
		// Helm parses these at once, so the limit on aliases must come first.
		data = manifest.Readable(data)
		return data, in.Parser.Screen(name, data)
	case "values.schema.json":
		return manifest.Readable(data), nil
	case "crds":
		if manifest.HasExtension(rel) {
			return manifest.Readable(data), nil
		}
	case "templates":
		data = manifest.Readable(data)
		if strings.HasSuffix(rel, "NOTES.txt") {
			return data, nil // It gives no objects.
		}
		if err := manifest.RefuseNUL(name, data); err != nil {
			return nil, err
		}
		// Helm accepts anything that does not spoil the output, which is checked later.
		text := data
		if !utf8.Valid(text) {
			text = bytes.ToValidUTF8(text, nil)
		}
		if err := in.Parser.Screen(name, text); err != nil {
			in.Warn(err.Error())
		}
	case "charts":
		if path.Ext(rel) == ".tgz" && bytes.HasPrefix(data, []byte("version ")) {
			return nil, in.Parser.Screen(name, data) // It is a Git LFS pointer.
		}
	}
	return data, nil
}

func ignoreRules(files *repo.FS, name string) (*ignore.Rules, error) {
	data, err := files.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text := manifest.Readable(data)
	if err := manifest.RefuseNUL(name, text); err != nil {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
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
