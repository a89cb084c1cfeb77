package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
)

// A result is the usual one if this many times more objects get it than get all other results together.
const usualRatio = 4

// markUnusual notes each edit that departs from what nearly all other objects get in the same place.
func markUnusual(objects []*object) {
	tallies := map[string]*tally{}
	compared := slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return o.unknown || o.change.Action != diff.Changed })
	for _, o := range compared {
		for _, e := range o.edits {
			if tallies[e.target] == nil {
				tallies[e.target] = &tally{objectsWith: map[string][]*object{}}
			}
			tallies[e.target].add(e.result, o)
		}
	}
	for _, o := range compared {
		for i, e := range o.edits {
			if e.target != "" {
				o.edits[i].unusual = tallies[e.target].noteFor(e.result)
			}
		}
	}
}

// tally counts the objects that get each result for one target.
type tally struct {
	objectsWith map[string][]*object
	total       int
	commonest   string
}

func (t *tally) add(result string, o *object) {
	before := len(t.objectsWith[result])
	t.objectsWith[result] = appendOnce(t.objectsWith[result], o)
	t.total += len(t.objectsWith[result]) - before
	if len(t.objectsWith[result]) > len(t.objectsWith[t.commonest]) {
		t.commonest = result
	}
}

func (t *tally) noteFor(result string) string {
	usual := len(t.objectsWith[t.commonest])
	if result == t.commonest || usual < usualRatio*(t.total-usual) {
		return ""
	}
	others := phrase.Count(usual, "other object")
	if t.commonest == "" || strings.Contains(t.commonest, "\n") {
		return fmt.Sprintf("unusual: %s change the same lines in another way", others)
	}
	return fmt.Sprintf("unusual: %s get %s", others, shorten(t.commonest, maxHeading))
}

// rank says how soon a reviewer should see a section.
type rank int

const (
	dangerousDeletion rank = iota
	deletion
	unusualEdit
	ordinaryEdit
	onlyNotes
)

func (s *section) rank() rank {
	c := s.objects[0].change
	switch {
	case c.Danger != "":
		return dangerousDeletion
	case c.Action == diff.Deleted:
		return deletion
	case s.unusual:
		return unusualEdit
	case s.diff == "":
		return onlyNotes
	}
	return ordinaryEdit
}

// sortSections puts deletions first, and then the edits that the fewest objects have. Changes that may not happen come last.
func sortSections(sections []*section) {
	certainty := func(s *section) int {
		if s.objects[0].unknown {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(sections, func(a, b *section) int {
		return cmp.Or(
			cmp.Compare(certainty(a), certainty(b)),
			cmp.Compare(a.rank(), b.rank()),
			cmp.Compare(a.spread, b.spread),
			cmp.Compare(a.objects[0].change.Action, b.objects[0].change.Action),
		)
	})
}
