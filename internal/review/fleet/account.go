package fleet

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/review/reach"
)

// account says what became of each changed file.
type account struct {
	files []ChangedFile
	// unclear is for Fleet.UnclearFiles.
	unclear []string
}

// ledger collects the possible readers of each changed file.
type ledger struct {
	changes fileChanges
	// readers names the chosen apps, flags and generators that read each file.
	readers map[string][]string
	// leftOut names the apps that were not chosen, and that read each file or might.
	leftOut map[string][]string
}

// accountFor puts each changed file into a group. It also gives each node its changedFiles and unseenFiles.
func (l *Loader) accountFor(b bothSides) (a account) {
	book := ledger{
		changes: changesAmong(b.changed, b.before.checkout.Tree, b.after.checkout.Tree),
		readers: map[string][]string{}, leftOut: map[string][]string{},
	}
	for _, s := range b.each() {
		l.recordReads(s, book)
	}
	l.recordReach(b, book)

	elsewhere := l.readsElsewhere(b)
	for _, name := range book.changes.names() {
		file := ChangedFile{Name: name, Group: Unread}
		otherReads := elsewhere.describe(name)
		switch {
		case len(book.readers[name]) > 0:
			file.Group, file.Note = Compared, "read by "+phrase.SomeOf(distinct(book.readers[name]), 3)
			if otherReads != "" {
				file.Note += "; " + otherReads
			}
		case len(book.leftOut[name]) > 0:
			file.Group, file.Note = NotExamined, "may belong to an app that is left out: "+phrase.SomeOf(distinct(book.leftOut[name]), 3)
		case slices.Contains(b.after.roots.unclear, name) || slices.Contains(b.before.roots.unclear, name):
			a.unclear = append(a.unclear, name)
		case otherReads != "":
			file.Group, file.Note = ReadElsewhere, otherReads
		case len(elsewhere.fetchers) > 0:
			const format = "it may be read by %s, where this repository is fetched by its URL, and the working tree is not seen"
			file.Group, file.Note = ReadElsewhere, fmt.Sprintf(format, phrase.SomeOf(elsewhere.fetchers, 5))
		}
		a.files = append(a.files, file)
	}
	return a
}

func (l *Loader) recordReads(s *side, book ledger) {
	for n := range s.top.all() {
		n.changedFiles = book.changes.seenBy(n.actual.readsIn(s.checkout))
		readers := book.readers
		if !l.selects(n) && len(n.children) == 0 {
			readers = book.leftOut
		}
		for _, name := range n.changedFiles {
			readers[name] = append(readers[name], n.String())
		}
	}
	for _, f := range s.roots.files {
		for _, name := range book.changes.seenBy(f.importReads()) {
			book.readers[name] = append(book.readers[name], f.name)
		}
	}
	reads, _ := s.checkout.Files.Reads()
	for _, name := range book.changes.seenBy(reads) {
		if len(book.readers[name])+len(book.leftOut[name]) == 0 && !slices.Contains(s.roots.searched, name) {
			book.readers[name] = []string{"Argo CD itself"}
		}
	}
	for _, name := range s.roots.searched {
		if len(book.readers[name]) == 0 {
			book.readers[name] = []string{"--app"}
		}
	}
	for name := range book.changes {
		for above := name; above != "."; above = path.Dir(above) {
			isRead := above == name || s.given.untracked[above]
			if flag := s.given.flagOf[above]; flag != "" && isRead {
				book.readers[name] = append(book.readers[name], flag)
			}
		}
	}
}

// recordReach adds the changed files that an app might read, if it could be rendered, and rendered whole.
func (l *Loader) recordReach(b bothSides, book ledger) {
	names := book.changes.names()
	if len(names) == 0 {
		return
	}
	search := reach.Search{Tree: b.after.checkout.Tree, Removed: l.memo.changed, Examined: examinedFiles(b.after)}
	reaches := map[string]*reach.Reach{}
	for n := range b.top().all() {
		paths, onlyUnread := l.pathsNotExamined(n)
		key := strings.Join(paths, "\n")
		if len(paths) > 0 && reaches[key] == nil {
			reaches[key] = search.From(paths)
		}
		found := append(slices.Clone(n.reach), reaches[key])
		for _, name := range names {
			isInReach := slices.ContainsFunc(found, func(r *reach.Reach) bool { return r != nil && r.Contains(name) })
			if !isInReach || onlyUnread && len(book.readers[name]) > 0 {
				continue
			}
			n.unseenFiles = append(n.unseenFiles, name)
			if !l.selects(n) {
				book.leftOut[name] = append(book.leftOut[name], n.String())
			}
		}
	}
}

// pathsNotExamined returns the paths from which an app may read more than its render shows.
// OnlyUnread means that the effect of a file is known if any app has read it.
func (l *Loader) pathsNotExamined(n *node) (paths []string, onlyUnread bool) {
	d := n.definition
	switch {
	case n.status == LeftOut:
		return nil, false // Its reach is known already.
	case d.entry == nil && n.status != Rendered:
		return []string{d.name}, false
	case d.entry == nil:
		return nil, false
	}
	paths = reach.PathsOf(d.object, l.isOwn)
	var unknown []string
	if mask.IsUnknown(d.entry.shown.JSON) {
		anyValue := parse(render.Manifest{JSON: mask.Replace(d.entry.shown.JSON, "*", "*")})
		unknown = slices.DeleteFunc(reach.PathsOf(anyValue, l.isOwn), func(name string) bool { return slices.Contains(paths, name) })
	}
	switch {
	case n.status != Rendered || n.doubt.Kind == Partial && d.kind == appset.Kind:
		return append(paths, unknown...), false
	case n.doubt.Kind == Partial || n.doubt.Kind == Guessed:
		return append(paths, unknown...), true
	}
	return unknown, false
}

// isOwn is a reach.IsOwn for the checkout.
func (l *Loader) isOwn(url, revision string) bool {
	if strings.Contains(revision, reach.Wildcard) {
		revision = "HEAD"
	}
	return strings.Contains(url, reach.Wildcard) || l.sources.MayBeUnderReview(url, revision)
}

// examinedFiles returns the files that may define an app of the tree: the root files, and all that a rendered parent has read.
func examinedFiles(s *side) map[string]bool {
	examined := map[string]bool{}
	for _, f := range s.roots.files {
		examined[f.name] = f.err == nil
	}
	for n := range s.top.all() {
		if len(n.children) == 0 || n.doubt.Kind != NoDoubt {
			continue
		}
		for _, read := range n.actual.readsIn(s.checkout) {
			examined[read.Name] = examined[read.Name] || read.Op == repo.OpRead
		}
	}
	return examined
}
