package flux

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/archive"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// copyStep is an entry of an ArtifactGenerator's copy.
type copyStep struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`

	parser manifest.Parser
}

// extractLimits bound an archive that a copy unpacks in memory.
var extractLimits = archive.Limits{Bytes: 100 << 20, Files: 50_000}

// run copies as cp -r does, but that a glob's matches keep their whole path
// unless the glob ends in "/**".
func (s copyStep) run(files *repo.FS, pattern string, tree *overlay) error {
	to, ok := strings.CutPrefix(s.To, "@artifact/")
	if !ok {
		return errors.New("to must start with @artifact/")
	}
	if !slices.Contains([]string{"", "Overwrite", "Merge", "Extract"}, s.Strategy) {
		return fmt.Errorf("strategy %q is not supported; use Overwrite, Merge or Extract", s.Strategy)
	}
	to, pattern = within(to), within(pattern)
	if repo.IsGlob(pattern) {
		return s.copyMatches(files, pattern, tree, to)
	}
	_, info, err := files.Resolve(pattern)
	switch {
	case err != nil, info.Kind == repo.File && s.excludes(".", pattern):
		return err
	case s.Strategy == "Extract":
		return extract(files, pattern, tree, to)
	case info.Kind == repo.Dir || strings.HasSuffix(s.To, "/") || tree.dirs[to] != nil:
		to = path.Join(to, path.Base(pattern))
	}
	return s.copy(files, repo.Match{Name: pattern, Kind: info.Kind}, pattern, tree, to)
}

func (s copyStep) copyMatches(files *repo.FS, pattern string, tree *overlay, to string) error {
	top, _ := doublestar.SplitPattern(pattern)
	keepsPath := pattern != top+"/**"
	if s.Strategy != "Extract" {
		// Flux matches one level, and then copies directories whole.
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	matches, err := files.Glob(".", pattern)
	if err != nil {
		return err
	}
	matches = slices.DeleteFunc(matches, func(m repo.Match) bool { return s.excludes(top, m.Name) })
	if len(matches) == 0 {
		return errors.New("no file matches")
	}
	for _, m := range matches {
		switch {
		case s.Strategy == "Extract" && isTarball(m.Name):
			err = extract(files, m.Name, tree, to)
		case s.Strategy == "Extract":
		case keepsPath:
			err = s.copy(files, m, top, tree, path.Join(to, m.Name))
		default:
			err = s.copy(files, m, top, tree, path.Join(to, repo.Rel(top, m.Name)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// excludes tries each pattern on the name from the source's root, from top, and on its own.
func (s copyStep) excludes(top, name string) bool {
	return slices.ContainsFunc([]string{name, repo.Rel(top, name), path.Base(name)}, func(name string) bool {
		return slices.ContainsFunc(s.Exclude, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	})
}

// copy merges only a file that was itself matched, as Flux does.
func (s copyStep) copy(files *repo.FS, from repo.Match, top string, tree *overlay, to string) error {
	reader := func(name string) func() ([]byte, error) {
		return func() ([]byte, error) { return files.ReadFile(name) }
	}
	if from.Kind == repo.Dir {
		return files.Walk(from.Name, func(name string, kind repo.Kind) error {
			if s.excludes(top, name) {
				return fs.SkipDir
			}
			if kind == repo.File {
				tree.add(path.Join(to, repo.Rel(from.Name, name)), reader(name))
			}
			return nil
		})
	}
	if earlier := tree.files[to]; earlier != nil && s.Strategy == "Merge" {
		tree.add(to, func() ([]byte, error) { return s.mergeYAML(from.Name, earlier, reader(from.Name)) })
	} else {
		tree.add(to, reader(from.Name))
	}
	return nil
}

func isTarball(name string) bool {
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

func (s copyStep) mergeYAML(name string, reads ...func() ([]byte, error)) ([]byte, error) {
	merged := helm.Values{}
	for _, read := range reads {
		data, err := read()
		if err != nil {
			return nil, err
		}
		values, err := helm.ParseValues(s.parser, name, data)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, values)
	}
	return yaml.Marshal(merged)
}

func extract(files *repo.FS, name string, tree *overlay, dir string) error {
	if !isTarball(name) {
		return fmt.Errorf("%s: Extract takes only .tar.gz and .tgz files", name)
	}
	data, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	snapshot, err := (&archive.Store{Budget: 2 * extractLimits.Bytes}).Read(bytes.NewReader(data), extractLimits)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer snapshot.Close()
	unpacked := repo.New(snapshot)
	names, err := filesBelow(unpacked, ".")
	for _, name := range names {
		data, err := unpacked.ReadFile(name)
		if err != nil {
			return err
		}
		tree.write(path.Join(dir, name), bytes.Clone(data))
	}
	return err
}
