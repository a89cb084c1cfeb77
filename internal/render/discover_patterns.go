package render

import (
	"path"
	"slices"
	"strings"

	"github.com/mattn/go-zglob"

	"github.com/slipway/slipway/internal/repo"
)

// Argo CD has two pattern languages for discovery, and neither is that of slipway's settings.

// matchesFileName does what filepath.Glob does for discover.fileName, whose segments are given.
func matchesFileName(files *repo.FS, dir string, segments []string) (bool, error) {
	kind, err := files.Kind(dir)
	switch {
	case err != nil || len(segments) == 0:
		return kind != repo.Missing, err
	case kind != repo.Dir:
		return false, nil
	case !strings.ContainsAny(segments[0], `*?[\`):
		return matchesFileName(files, path.Join(dir, segments[0]), segments[1:])
	}
	entries, err := files.ReadDir(dir)
	for _, e := range entries {
		found, err := path.Match(segments[0], e.Name)
		if found && len(segments) > 1 {
			found, err = matchesFileName(files, path.Join(dir, e.Name), segments[1:])
		}
		if found || err != nil {
			return found, err
		}
	}
	return false, err
}

// matchesGlob does what zglob.Glob does for discover.find.glob. Up to the first
// segment with a * or a {, the pattern is a plain path.
func matchesGlob(files *repo.FS, dir, pattern string) (bool, error) {
	segments := strings.Split(pattern, "/")
	first := slices.IndexFunc(segments, func(segment string) bool { return strings.ContainsAny(segment, "*{") })
	if first < 0 {
		kind, err := files.Kind(path.Join(dir, pattern))
		return kind != repo.Missing, err
	}
	top := path.Join(dir, path.Join(segments[:first]...))
	if kind, err := files.Kind(top); kind != repo.Dir {
		return false, err
	}
	// The app's path stays out of the pattern, in which $NAME would be a variable of the sidecar's.
	const root = "/app"
	glob, err := zglob.New(path.Join(root, path.Join(segments[first:]...)))
	if err != nil {
		return false, err
	}
	return anyBelow(files, top, func(name string) bool { return glob.Match(path.Join(root, repo.Rel(top, name))) })
}

// anyBelow reports whether any name below dir matches. It enters no link.
func anyBelow(files *repo.FS, dir string, matches func(name string) bool) (bool, error) {
	entries, err := files.ReadDir(dir)
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		if matches(name) {
			return true, nil
		}
		if e.Kind != repo.Dir {
			continue
		}
		if found, err := anyBelow(files, name, matches); found || err != nil {
			return found, err
		}
	}
	return false, err
}
