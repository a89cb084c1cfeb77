// Package lovely renders an app by the rules and settings of argocd-lovely-plugin.
package lovely

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/helmfile"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Generator renders each sub-application below the app's directory.
type Generator struct{}

// subApp is a directory that lovely renders on its own.
type subApp struct {
	dir                    string
	preprocessors, plugins []string
}

// run is one render. Lovely edits files in place, so a sub-application sees what earlier ones changed.
type run struct {
	in *generators.Input
	options
	// session holds the files if any command is to run. Otherwise edits lies over the repository.
	session *build.Session
	edits   map[string][]byte
}

// Generate implements generators.Generator.
func (Generator) Generate(ctx context.Context, in *generators.Input) ([]manifest.Object, error) {
	o, err := readOptions(in)
	if err != nil {
		return nil, err
	}
	in = in.WithDefaultHelm(generators.Helm3)
	in.ShallowDependencies = true
	r := &run{in: in, options: o, edits: map[string][]byte{}}
	apps, err := r.search()
	if err != nil {
		return nil, err
	}
	renderAll := func(ctx context.Context, s *build.Session) (all []manifest.Object, err error) {
		r.session = s
		for _, app := range apps {
			objects, err := r.render(ctx, app)
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				o.Lenient = true // Argo CD takes the last of two that lovely prints.
				all = append(all, o)
			}
		}
		return all, nil
	}
	hasHelmfile := slices.ContainsFunc(apps, func(app subApp) bool { return helmfile.In(in.Repo, app.dir) != "" })
	if !hasHelmfile && !slices.ContainsFunc(apps, func(app subApp) bool { return len(app.preprocessors)+len(app.plugins) > 0 }) {
		return renderAll(ctx, nil)
	}
	return build.Open(ctx, in, build.Options{OtherTool: true, Helmfile: hasHelmfile}, renderAll)
}

// search finds each directory that directly holds a matching file, and looks no deeper there.
func (r *run) search() (apps []subApp, err error) {
	pattern, given := r.options["DETECTION_REGEX"]
	if !given {
		pattern = `\.ya?ml(\.gotmpl)?$`
	}
	marker, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%sDETECTION_REGEX: %w", prefix, err)
	}
	visit := func(dir string, kind repo.Kind) error {
		if kind != repo.Dir {
			return nil
		}
		entries, err := r.in.Repo.ReadDir(dir)
		if !slices.ContainsFunc(entries, func(e repo.Entry) bool {
			if e.Kind == repo.Dir {
				return e.Name == "helmfile.d"
			}
			return !generators.IsSettings(e.Name) && marker.MatchString("/"+path.Join(dir, e.Name))
		}) {
			return err
		}
		rel, _ := filepath.Rel(r.in.Dir, dir) // It lies below.
		preprocessors, preErr := r.commands("PREPROCESSORS", rel)
		plugins, err := r.commands("PLUGINS", rel)
		apps = append(apps, subApp{dir, preprocessors, plugins})
		return cmp.Or(preErr, err, fs.SkipDir)
	}
	switch err := visit(r.in.Dir, repo.Dir); {
	case errors.Is(err, fs.SkipDir):
		return apps, nil
	case err != nil:
		return nil, err
	}
	err = r.in.Repo.Walk(r.in.Dir, visit)
	return apps, err
}

// at returns the Input for a directory, with the files as they are now.
func (r *run) at(dir string) *generators.Input {
	switch {
	case r.session != nil:
		return r.in.At(r.session.Files(), dir)
	case len(r.edits) > 0:
		return r.in.At(repo.New(repo.WithFiles(r.in.Repo, r.edits)), dir)
	}
	return r.in.At(r.in.Repo, dir)
}

func (r *run) write(name string, data []byte) error {
	if r.session != nil {
		return r.session.WriteFile(name, data)
	}
	if resolved, _, err := r.at(".").Repo.Resolve(name); err == nil {
		name = resolved
	}
	r.edits[name] = data
	return nil
}
