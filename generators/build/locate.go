package build

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// makefiles are the names that GNU make looks for.
var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

var configureFiles = []string{"configure.ac", "configure"}

// autotools returns the directory of the configure script that builds the
// app, or "" if there is none.
func autotools(in *generators.Input) (string, error) {
	top, found := in.Repo.FindUp(in.Dir, configureFiles...)
	if top == in.Dir {
		return top, nil
	}
	entries, err := in.Repo.ReadDir(in.Dir)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(entries, func(e repo.Entry) bool {
		return e.Kind != repo.Dir && (e.Name == "Makefile.am" || path.Ext(e.Name) == ".in")
	})
	switch {
	case found && i >= 0:
		return top, nil
	case found:
		return namedAbove(in, top)
	case i >= 0 && in.Repo.Sent() != ".":
		return "", fmt.Errorf("%s: needs a configure.ac, and the directory above %s %w; or set generator", in.Path(entries[i].Name), in.Repo.Sent(), repo.ErrNotSent)
	case in.Repo.IsFile(in.Path("Makefile.am")):
		return "", fmt.Errorf("%s: has no configure.ac beside or above it; add one, or set generator", in.Path("Makefile.am"))
	}
	return "", nil
}

var comment = regexp.MustCompile(`(?m)(#|\bdnl\b).*`)

// namedAbove returns top if a build file between it and the app names the app's path.
func namedAbove(in *generators.Input, top string) (string, error) {
	for dir := in.Dir; dir != top; {
		dir = path.Dir(dir)
		// The path must stand alone, or follow ./ or $(srcdir)/.
		mention := regexp.MustCompile(`(^|[^\w./-]|[.)}@]/)` + regexp.QuoteMeta(repo.Rel(dir, in.Dir)) + `($|[^\w.-])`)
		for _, file := range []string{"configure.ac", "Makefile.am"} {
			if !in.Repo.IsFile(path.Join(dir, file)) {
				continue
			}
			data, err := in.Repo.ReadFile(path.Join(dir, file))
			if err != nil {
				return "", err
			}
			text := manifest.Clean(data)
			if err := manifest.RefuseNUL(path.Join(dir, file), text); err != nil {
				return "", err
			}
			if mention.Match(comment.ReplaceAll(text, nil)) {
				return top, nil
			}
		}
	}
	return "", nil
}

// directory returns where the steps run.
func (g Generator) directory(in *generators.Input) (string, error) {
	if g.Dir != "" {
		dir, info, err := in.Repo.Resolve(in.Path(g.Dir))
		if err == nil && info.Kind != repo.Dir {
			err = fmt.Errorf("%s: is not a directory", dir)
		}
		if err != nil {
			return "", fmt.Errorf("build.dir: %w", err)
		}
		return dir, nil
	}
	top, err := autotools(in)
	switch {
	case top != "":
		return top, nil
	case len(g.Steps) > 0:
		return in.Dir, nil
	case err != nil:
		return "", err
	}
	// These settings say that there is a configure, even above the app's own Makefile.
	if dir, found := in.Repo.FindUp(in.Dir, configureFiles...); found && (g.MakeDir != "" || len(g.ConfigureArgs) > 0) {
		return dir, nil
	}
	if dir, found := in.Repo.FindUp(in.Dir, slices.Concat(configureFiles, makefiles)...); found {
		return dir, nil
	}
	return "", fmt.Errorf("%s: there is no %s or Makefile here or above; add one, or set build.steps", in.Dir, strings.Join(configureFiles, ", "))
}
