package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
)

// section is a piece of a report: one object's diff, or an edit or notes that several objects share.
type section struct {
	objects []*object
	notes   []string
	diff    string
	// paths names the field of a shared edit, once for each time that the edit is made.
	paths []string
	// spread counts the objects that have the section's rarest edit.
	spread int
	// unusual means that the section has an edit that markUnusual has noted.
	unusual bool
}

// foldKey is the same for the edits, or the notes, that can be shown once.
type foldKey struct{ verb, text string }

// sections returns the changes as they are to be shown, in order. Unless full is set, an edit that
// several objects share is folded: it gets one section, and is left out of each object's diff.
func sections(objects []*object, full bool) (all []*section) {
	markUnusual(objects)
	byEdit, edits := editSections(objects)
	if !full {
		all = fold(objects, byEdit, edits)
	}
	var withoutDiff []*object
	for _, o := range objects {
		if own := objectSection(o, byEdit); own.diff != "" || full {
			all = append(all, own)
		} else {
			withoutDiff = append(withoutDiff, o)
		}
	}
	all = append(all, noteSections(withoutDiff, byEdit)...)
	sortSections(all)
	return all
}

// editSections returns a section for each distinct edit, by its key and in the order of the objects.
func editSections(objects []*object) (byEdit map[foldKey]*section, all []*section) {
	byEdit = map[foldKey]*section{}
	for _, o := range objects {
		for _, e := range o.edits {
			key := foldKey{o.verb(), e.text}
			s := byEdit[key]
			if s == nil {
				s = &section{diff: e.text, notes: unusualNotes(e), unusual: e.unusual != ""}
				byEdit[key] = s
				all = append(all, s)
			}
			s.objects = appendOnce(s.objects, o)
			s.paths = append(s.paths, e.path)
			s.spread = len(s.objects)
		}
	}
	return byEdit, all
}

// fold marks the edits that several objects have, and returns their sections.
func fold(objects []*object, byEdit map[foldKey]*section, edits []*section) (shared []*section) {
	for _, o := range objects {
		for i, e := range o.edits {
			o.edits[i].folded = byEdit[foldKey{o.verb(), e.text}].spread > 1
		}
	}
	for _, s := range edits {
		if s.spread > 1 {
			s.notes = append(s.notes, commonNotes(s.objects)...)
			shared = append(shared, s)
		}
	}
	return shared
}

// appendOnce adds an object unless it is the last in the list, which is enough while objects are visited one by one.
func appendOnce(objects []*object, o *object) []*object {
	if len(objects) > 0 && objects[len(objects)-1] == o {
		return objects
	}
	return append(objects, o)
}

// maxUnusualNotes keeps an object that departs from the others in every line from having a note for each.
const maxUnusualNotes = 3

// unusualNotes returns the first few distinct notes that markUnusual has given to these edits.
func unusualNotes(edits ...edit) (notes []string) {
	for _, e := range edits {
		if e.unusual != "" && len(notes) < maxUnusualNotes && !slices.Contains(notes, e.unusual) {
			notes = append(notes, e.unusual)
		}
	}
	return notes
}

// maxRepeatedNote is the most bytes of a note that is repeated at each edit that its objects share. A longer note is shown once.
const maxRepeatedNote = 300

// commonNotes returns the short notes that all the objects have.
func commonNotes(objects []*object) []string {
	common := slices.DeleteFunc(slices.Clone(objects[0].notes), func(note string) bool { return len(note) > maxRepeatedNote })
	for _, o := range objects[1:] {
		common = slices.DeleteFunc(common, func(note string) bool { return !slices.Contains(o.notes, note) })
	}
	return common
}

// noteSections shows the notes of objects whose edits are all folded, except the notes that those edits already show.
func noteSections(objects []*object, byEdit map[foldKey]*section) (all []*section) {
	byNotes := map[foldKey]*section{}
	for _, o := range objects {
		notes := slices.Clone(o.notes)
		for _, e := range o.edits {
			shown := byEdit[foldKey{o.verb(), e.text}].notes
			notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(shown, note) })
		}
		if len(notes) == 0 && len(o.edits) > 0 {
			continue
		}
		key := foldKey{o.verb(), strings.Join(notes, "\n")}
		s := byNotes[key]
		if s == nil {
			s = &section{notes: notes}
			byNotes[key] = s
			all = append(all, s)
		}
		s.objects = append(s.objects, o)
		s.spread++
	}
	return all
}

// objectSection shows the edits of one object that are not folded.
func objectSection(o *object, byEdit map[foldKey]*section) *section {
	own := slices.DeleteFunc(slices.Clone(o.edits), func(e edit) bool { return e.folded })
	unusual := unusualNotes(own...)
	s := &section{objects: []*object{o}, diff: ownHunks(o), notes: slices.Concat(unusual, o.notes), unusual: len(unusual) > 0}
	for _, e := range own {
		if spread := byEdit[foldKey{o.verb(), e.text}].spread; s.spread == 0 || spread < s.spread {
			s.spread = spread
		}
	}
	return s
}

func (s *section) title() string {
	verb := s.objects[0].verb()
	if len(s.objects) == 1 {
		return verb + " " + s.objects[0].String()
	}
	var names []string
	apps := map[string]bool{}
	for _, o := range s.objects {
		names = append(names, o.String())
		apps[o.change.App] = true
	}
	counts := phrase.Count(len(names), "object") + " of " + phrase.Count(len(apps), "app")
	return fmt.Sprintf("%s in %s: %s", verb, counts, phrase.SomeOf(names, 3))
}
