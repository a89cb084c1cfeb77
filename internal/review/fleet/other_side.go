package fleet

import "slices"

// otherSide is what one side of a comparison must know of the other, by the IDs of the apps.
// Without it, an app that only one side chooses or can render would make all below it seem new or gone.
type otherSide struct {
	// chosen holds the apps that the user's choice matches, and rendered holds those that were not left out.
	chosen, rendered map[string]bool
	// argoObjects holds the apps, clusters and settings that each app gave. They stand in for its output on a side where it does not render.
	argoObjects map[string][]*entry
	// rootObjects does the same for each root file, by its name.
	rootObjects map[string][]*entry
}

func newOtherSide() otherSide {
	return otherSide{
		chosen: map[string]bool{}, rendered: map[string]bool{}, argoObjects: map[string][]*entry{}, rootObjects: map[string][]*entry{},
	}
}

func (l *Loader) noteSide(s *side) {
	for _, f := range s.roots.files {
		if f.err == nil {
			l.other.rootObjects[f.name] = f.entries
		}
	}
	// Several installs of Argo CD may each have an app with the same ID. The objects of one install do not stand in for another's.
	fails := map[string]bool{}
	for n := range s.top.all() {
		fails[n.definition.id()] = fails[n.definition.id()] || n.status != Rendered
	}
	for n := range s.top.all() {
		id := n.definition.id()
		l.other.chosen[id] = l.isChosen(n)
		l.other.rendered[id] = l.other.rendered[id] || n.status != LeftOut
		if !fails[id] && len(n.argoObjects) > 0 {
			l.other.argoObjects[id] = n.argoObjects
		}
	}
}

// mustWalkAgain reports whether a side would be walked otherwise, now that the other side is known.
func (l *Loader) mustWalkAgain(s *side) bool {
	for n := range s.top.all() {
		id := n.definition.id()
		if n.status == LeftOut && l.other.rendered[id] || n.status != Rendered && l.other.argoObjects[id] != nil {
			return true
		}
	}
	return slices.ContainsFunc(s.roots.files, func(f rootFile) bool { return f.err != nil && l.other.rootObjects[f.name] != nil })
}

// assumedObjects names the apps whose argoObjects were taken from the other side.
func assumedObjects(b bothSides) (assumptions []string) {
	for n := range b.top().all() {
		if n.status != Rendered && len(n.argoObjects) > 0 {
			assumptions = append(assumptions, n.String()+" renders on only one side, so the apps and settings that it gives there count on both")
		}
	}
	return slices.Compact(assumptions)
}
