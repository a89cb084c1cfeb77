package diff

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

const (
	// DerivedNote describes a field that is shown with a value from the dry run's throwaway seed.
	DerivedNote = "derived from the seed, so the real value is another"
	derivedMark = "(derived from the seed)"
)

// warnOfVarying adds the warning of each object that has no change to carry the note.
func (d *differences) warnOfVarying(app string, objects []fleet.VaryingObject) {
	for _, varying := range objects {
		hasChange := slices.ContainsFunc(slices.Concat(d.changes, d.unknown), func(c Change) bool { return c.Object() == varying.Object })
		if warning := (fleet.Warning{App: app, Text: varying.Warning}); !hasChange && !slices.Contains(d.warnings, warning) {
			d.warnings = append(d.warnings, warning)
		}
	}
}

// exampleSide is one side of an object, with the fields whose values are only examples.
type exampleSide struct {
	data   manifest.Map
	fields []fleet.VaryingField
	// words holds the value of each field, or "" if the value is more than one word.
	words []string
}

var oneWord = regexp.MustCompile(`^[\w+/=-]+$`)

func examplesOf(data manifest.Map, o fleet.Object) exampleSide {
	side := exampleSide{data: data, fields: o.VaryingFields()}
	for _, field := range side.fields {
		word := ""
		switch value := field.Path.Get(data).(type) {
		case string:
			word = oneWord.FindString(value)
		case json.Number:
			word = string(value)
		}
		side.words = append(side.words, word)
	}
	return side
}

// editedWords returns both values of each field that has one example before and another after.
func editedWords(before, after exampleSide) map[string]bool {
	edited := map[string]bool{}
	for i, field := range after.fields {
		samePath := func(other fleet.VaryingField) bool { return slices.Equal(other.Path, field.Path) }
		if j := slices.IndexFunc(before.fields, samePath); j >= 0 && before.words[j] != after.words[i] {
			edited[before.words[j]], edited[after.words[i]] = true, true
		}
	}
	return edited
}

// markExamples notes the fields whose values are only examples. It puts a mark in place of such a
// value if that can hide no edit: the value is one word, and is the same on both sides or is on only one.
func (c *Change) markExamples(before, after exampleSide) {
	type marked struct {
		data manifest.Map
		path manifest.Path
		mark string
	}
	var marks []marked
	edited := editedWords(before, after)
	for _, sides := range [][2]exampleSide{{after, before}, {before, after}} {
		own, other := sides[0], sides[1]
		for i, field := range own.fields {
			mark, word := unstableMark, own.words[i]
			if field.Derived {
				mark = derivedMark
			}
			isSameOrOneSided := slices.Contains(other.words, word) || field.Path.Get(other.data) == nil
			if word != "" && !edited[word] && isSameOrOneSided {
				marks = append(marks, marked{own.data, field.Path, mark})
			} else if shown := manifest.Text(field.Path.Get(own.data)); field.Derived && mask.Display(shown) == shown {
				c.Derived = appendField(c.Derived, field)
			}
		}
	}
	for _, field := range after.fields {
		if !field.Derived {
			c.Unstable = appendField(c.Unstable, field)
		}
	}
	for _, m := range marks {
		m.path.Replace(m.data, m.mark)
	}
}

func appendField(names []string, field fleet.VaryingField) []string {
	name := mask.Display(field.Path.String())
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
