package fleet

import (
	"path"
	"slices"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/reach"
)

// withoutAppParts returns the root files, without those that a search found and that turn out
// to be the input of another root file's app. Argo CD gets that app's output, and not the file.
// Of two files whose apps render each other, one is kept.
func (l *Loader) withoutAppParts(s *side) []rootFile {
	usage := l.usageOf(s)
	// partOf maps each dropped file to the file whose app uses it.
	partOf := map[string]string{}
	return slices.DeleteFunc(slices.Clone(s.roots.files), func(f rootFile) bool {
		if !f.found {
			return false
		}
		for _, owner := range usage.owners(f.name) {
			for partOf[owner] != "" {
				owner = partOf[owner]
			}
			if owner != f.name {
				partOf[f.name] = owner
				return true
			}
		}
		return false
	})
}

// rootUsage says how the root files' apps, and the apps below them, depend on each other.
type rootUsage struct {
	// appsIn maps a root file to the keys of the apps that it defines.
	appsIn map[string][]string
	// readBy maps any file to the root files whose apps read it.
	readBy map[string][]string
	// renderedBy maps an app's key to the root files whose apps render that app.
	renderedBy map[string][]string
}

func (l *Loader) usageOf(s *side) rootUsage {
	u := rootUsage{appsIn: map[string][]string{}, readBy: map[string][]string{}, renderedBy: map[string][]string{}}
	files := map[string]rootFile{}
	for _, f := range s.roots.files {
		files[f.name] = f
	}
	for _, f := range s.roots.files {
		for _, read := range f.importReads() {
			if read.Op == repo.OpRead && f.err == nil {
				u.readBy[read.Name] = append(u.readBy[read.Name], f.name)
			}
		}
	}
	for _, top := range s.top {
		file := top.definition.file
		u.appsIn[file] = append(u.appsIn[file], top.definition.key)
		for n := range (nodes{top}).all() {
			for _, child := range n.children {
				u.renderedBy[child.definition.key] = append(u.renderedBy[child.definition.key], file)
			}
			for _, name := range l.inputsOf(s, n, files) {
				u.readBy[name] = append(u.readBy[name], file)
			}
		}
	}
	return u
}

// inputsOf returns the root files that are an app's input.
//
// The files of an app that is not rendered stay roots, so that one failure does not hide every app below it,
// unless the app has its children from the other side. A broken file is not reported twice.
func (l *Loader) inputsOf(s *side, n *node, files map[string]rootFile) (names []string) {
	if n.definition.kind == appset.Kind {
		return nil // A generator takes a file's parameters, and leaves its apps to whoever applies the file.
	}
	isRead, isListed := map[string]bool{}, map[string]bool{}
	isBuild, takesOver := n.actual.isBuild(), n.takesOver()
	for _, read := range n.actual.readsIn(s.checkout) {
		if f, isRoot := files[read.Name]; read.Op == repo.OpRead && isRoot && n.status == Rendered && takesOver(f) {
			names = append(names, read.Name)
		}
		isRead[read.Name] = isRead[read.Name] || read.Op == repo.OpRead && !isBuild
		isListed[read.Name] = isListed[read.Name] || read.Op == repo.OpList && !isBuild
	}
	if n.status == Rendered || n.status == LeftOut {
		return names
	}
	// The app did not get to read all of its files.
	dirs := reach.PathsOf(n.definition.object, l.isOwn)
	for name, f := range files {
		isInSource := func(dir string) bool {
			return dir != "." && repo.Within(dir, name) || dir == "." && isListed[path.Dir(name)]
		}
		isPart := isRead[name] || slices.ContainsFunc(dirs, isInSource)
		if isPart && (f.err != nil || len(n.children) > 0) {
			names = append(names, name)
		}
	}
	return names
}

// takesOver returns the test of whether a root file that a rendered app has read is that app's input.
func (n *node) takesOver() func(rootFile) bool {
	if !n.actual.isBuild() {
		// An app that reads a file of Applications and renders no Application has not taken that file over.
		// Jsonnet that fails on its own may only lack the arguments which the app gives it.
		return func(f rootFile) bool { return len(n.children) > 0 || !f.hasApp() || f.program != nil && f.err != nil }
	}
	// A build reads a copy of the whole repository, so only its output tells which files it used.
	rendered := subjects{}
	for _, e := range n.argoObjects {
		rendered.add(parse(e.actual))
	}
	return func(f rootFile) bool { return slices.ContainsFunc(f.objects, rendered.has) }
}

// owners returns the root files whose apps read a file, or render the apps that the file defines.
func (u rootUsage) owners(file string) []string {
	apps := u.appsIn[file]
	isNotRendered := func(key string) bool { return u.renderedBy[key] == nil }
	if len(apps) == 0 || slices.ContainsFunc(apps, isNotRendered) {
		return u.readBy[file]
	}
	return slices.Concat(u.readBy[file], u.renderedBy[apps[0]])
}
