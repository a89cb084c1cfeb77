package appset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

type pattern struct {
	Path    string
	Exclude bool
}

type gitSpec struct {
	RepoURL, Revision  string
	Directories, Files []pattern
	PathParamPrefix    string
	Values             map[string]string
}

func (x expansion) git(ctx context.Context, config manifest.Value) (sets []params, err error) {
	var spec gitSpec
	if err := manifest.Decode(config, &spec); err != nil {
		return nil, err
	}
	if len(spec.Directories)+len(spec.Files) == 0 {
		return nil, errors.New("needs directories or files")
	}
	files, err := x.Repo(ctx, spec.RepoURL, spec.Revision)
	if err != nil {
		return nil, err
	}
	names, err := spec.matches(files, x.World)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		found, dir, file := []params{{}}, name, ""
		if len(spec.Directories) == 0 {
			dir, file = path.Dir(name), path.Base(name)
			found, err = x.readSets(files, name)
			if err != nil {
				return nil, err
			}
		}
		if err := checkParameterSets(len(sets) + len(found)); err != nil {
			return nil, err
		}
		for i, p := range found {
			x.addPath(p, spec.PathParamPrefix, dir, file)
			if err := x.addValues(p, spec.Values, fmt.Sprint(name, "#", i)); err != nil {
				return nil, err
			}
		}
		sets = append(sets, found...)
	}
	return sets, nil
}

// matches walks only where a pattern could lead.
func (spec gitSpec) matches(files *repo.FS, world World) (names []string, err error) {
	wantDirs, patterns := len(spec.Directories) > 0, spec.Directories
	match := func(pattern, name string) bool { ok, _ := path.Match(pattern, name); return ok }
	if !wantDirs {
		patterns, match = spec.Files, pathspecs()
	}
	if !wantDirs && world.NewGlobbing {
		match = func(pattern, name string) bool { ok, _ := doublestar.Match(path.Clean(pattern), name); return ok }
	}
	listed := func(name string, exclude bool) bool {
		return slices.ContainsFunc(patterns, func(p pattern) bool { return p.Exclude == exclude && match(p.Path, name) })
	}
	err = files.Walk(".", func(name string, kind repo.Kind) error {
		if wantDirs && !world.HiddenDirectories && strings.HasPrefix(path.Base(name), ".") {
			return fs.SkipDir
		}
		if (kind == repo.Dir) == wantDirs && listed(name, false) && !listed(name, true) {
			names = append(names, name)
		}
		if kind == repo.Dir && !slices.ContainsFunc(patterns, func(p pattern) bool { return !p.Exclude && p.leadsBelow(name, wantDirs) }) {
			return fs.SkipDir
		}
		return nil
	})
	if !wantDirs {
		slices.Sort(names)
	}
	return names, err
}

func (p pattern) leadsBelow(dir string, bySegment bool) bool {
	if bySegment && strings.Count(dir, "/") >= strings.Count(p.Path, "/") {
		return false
	}
	fixed := strings.TrimPrefix(path.Clean(p.Path), "./")
	if i := strings.IndexAny(fixed, `*?[{\`); i >= 0 {
		fixed = fixed[:i]
	}
	return fixed == "." || strings.HasPrefix(dir+"/", fixed) || strings.HasPrefix(fixed, dir+"/")
}

var wildcard = regexp.MustCompile(`\*+|\?|\[[^\]]+\]|[^*?\[]+|\[`)

// pathspecs matches as `git ls-files` does: * crosses slashes, and a directory
// stands for all below it.
func pathspecs() func(pattern, name string) bool {
	compiled := map[string]*regexp.Regexp{}
	return func(pattern, name string) bool {
		pattern = path.Clean(pattern)
		if _, done := compiled[pattern]; !done {
			compiled[pattern], _ = regexp.Compile("^" + wildcard.ReplaceAllStringFunc(pattern, func(part string) string {
				switch {
				case part[0] == '*':
					return ".*"
				case part == "?":
					return "."
				case part[0] == '[' && len(part) > 1:
					return strings.Replace(part, "[!", "[^", 1)
				}
				return regexp.QuoteMeta(part)
			}) + "$") // A bad one matches nothing.
		}
		return repo.Within(pattern, name) || compiled[pattern] != nil && compiled[pattern].MatchString(name)
	}
}

func (x expansion) readSets(files *repo.FS, name string) (sets []params, err error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data = manifest.Clean(data)
	one := params{}
	if yaml.Unmarshal(data, &one) == nil {
		sets = []params{one}
	} else if yaml.Unmarshal(data, &sets) != nil {
		_, err := manifest.Parser{}.Documents(name, data)
		return nil, cmp.Or(err, fmt.Errorf("%s: must hold a map, or a list of maps", name))
	}
	for i, p := range sets {
		if p == nil || !x.isGo() {
			sets[i] = params{}
			flatten("", p, func(name, value string) { sets[i][name] = value })
		}
	}
	return sets, nil
}

func (x expansion) addPath(p params, prefix, dir, file string) {
	fields := params{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		fields["filename"], fields["filenameNormalized"] = file, normalize(file)
	}
	if x.isGo() {
		fields["path"], fields["segments"] = dir, strings.Split(dir, "/")
		if prefix == "" {
			p["path"] = fields
		} else {
			p[prefix] = params{"path": fields}
		}
		return
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	p[name] = dir
	for key, value := range fields {
		p[name+"."+key] = value
	}
	for i, segment := range strings.Split(dir, "/") {
		p[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}
