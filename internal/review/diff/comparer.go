package diff

import (
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
)

// comparer holds what the comparison of every app needs.
//
// A secret can spell any word, such as a field's name, and that word is then a fingerprint
// in every object. So each constant goes through the fleet's Conceal before it is looked for.
type comparer struct {
	conceal func(constant manifest.Value) manifest.Value
	ignore  ignored
}

func newComparer(f *fleet.Fleet, ignore []string) comparer {
	c := comparer{conceal: f.Conceal}
	c.ignore = compileIgnored(c.words(ignore...))
	return c
}

// word returns a constant as it appears in objects.
func (c comparer) word(constant string) string { return manifest.Text(c.conceal(constant)) }

func (c comparer) words(constants ...string) (words []string) {
	for _, constant := range constants {
		words = append(words, c.word(constant))
	}
	return words
}

// get is manifest.Get for a path of constants.
func (c comparer) get(data manifest.Map, path ...string) manifest.Value {
	return manifest.Get(data, c.words(path...)...)
}

// isKind reports whether an object is of a kind, given as "GROUP/KIND".
func (c comparer) isKind(id fleet.ID, groupAndKind string) bool {
	return c.word(groupAndKind) == id.Group+"/"+id.Kind
}

// holdsData reports whether an object is a ConfigMap or a Secret.
func (c comparer) holdsData(id fleet.ID) bool {
	return c.isKind(id, "/ConfigMap") || c.isKind(id, "/Secret")
}

// entryFor returns the object's entry in a table by "GROUP/KIND", or "".
func (c comparer) entryFor(id fleet.ID, table map[string]string) string {
	for groupAndKind, entry := range table {
		if c.isKind(id, groupAndKind) {
			return entry
		}
	}
	return ""
}
