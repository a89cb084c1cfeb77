package review

import (
	"slices"

	"github.com/slipway/slipway/internal/argocd"
)

// withoutParts drops the files that were found and that turn out to be part of
// an app, whose output is what Argo CD gets. Of two apps that render each other, one stays.
func withoutParts(files []rootFile, top Tree, own *argocd.Repository) []rootFile {
	// Each is the root files whose apps read a file, or render an app.
	readers, makers := map[string][]string{}, map[string][]string{}
	specs, hasApp := map[string][]string{}, map[string]bool{}
	for _, f := range files {
		hasApp[f.name] = f.hasApp()
	}
	for _, t := range top {
		specs[t.file] = append(specs[t.file], t.identity)
		for n := range (Tree{t}).All() {
			for _, child := range n.Children {
				makers[child.identity] = append(makers[child.identity], t.file)
			}
			for _, name := range n.filesRead(own) {
				if len(n.Children) > 0 || !hasApp[name] {
					readers[name] = append(readers[name], t.file)
				}
			}
		}
	}
	partOf := map[string]string{}
	return slices.DeleteFunc(slices.Clone(files), func(f rootFile) bool {
		owners := readers[f.name]
		if ids := specs[f.name]; len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return makers[id] == nil }) {
			owners = append(owners, makers[ids[0]]...)
		}
		for _, owner := range owners {
			for partOf[owner] != "" {
				owner = partOf[owner]
			}
			if f.found && owner != f.name {
				partOf[f.name] = owner
				return true
			}
		}
		return false
	})
}
