package fleet

import (
	"path"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/repo"
)

// withoutAppParts returns the root files, without those that a search found and that turn out
// to be the input of another root file's app. Argo CD gets that app's output, and not the file.
// Of two files whose apps render each other, one is kept.
func withoutAppParts(s *side) []rootFile {
	usage := usageOf(s)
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

func usageOf(s *side) rootUsage {
	u := rootUsage{appsIn: map[string][]string{}, readBy: map[string][]string{}, renderedBy: map[string][]string{}}
	hasApp := map[string]bool{}
	for _, f := range s.roots.files {
		hasApp[f.name] = f.hasApp()
	}
	for _, top := range s.top {
		file := top.definition.file
		u.appsIn[file] = append(u.appsIn[file], top.definition.key)
		for n := range (nodes{top}).all() {
			for _, child := range n.children {
				u.renderedBy[child.definition.key] = append(u.renderedBy[child.definition.key], file)
			}
			for _, name := range inputsOf(s, n, hasApp) {
				u.readBy[name] = append(u.readBy[name], file)
			}
		}
	}
	return u
}

// inputsOf returns the root files that are an app's input. HasApp has an entry for each root file.
func inputsOf(s *side, n *node, hasApp map[string]bool) (names []string) {
	failed := n.status.IsFailure() || n.status == Unsupported
	listed := map[string]bool{}
	for _, read := range n.real.readsIn(s.checkout) {
		holdsApp, isRoot := hasApp[read.Name]
		// An app that reads a file of Applications and renders no Application has not taken that file over.
		if read.Op == repo.OpRead && isRoot && (failed || len(n.children) > 0 || !holdsApp) {
			names = append(names, read.Name)
		}
		listed[read.Name] = listed[read.Name] || read.Op == repo.OpList
	}
	if !n.status.IsFailure() {
		return names
	}
	// An app that failed did not get to read all of its files.
	for name := range hasApp {
		isInSource := func(req argocd.Request) bool {
			dir := req.Render.App.Path
			return req.Repository == s.checkout && (dir != "." && repo.Within(dir, name) || dir == "." && listed[path.Dir(name)])
		}
		if slices.ContainsFunc(n.real.requests, isInSource) {
			names = append(names, name)
		}
	}
	return names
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
