package settings

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// Table is all the settings that an app can have.
type Table []Setting

// Find returns the setting of that name, or the zero Setting.
func (t Table) Find(name string) Setting {
	if i := slices.IndexFunc(t, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return t[i]
	}
	return Setting{}
}

// firstOfGroup returns the name of a setting in the group, or "" if there is no such group.
func (t Table) firstOfGroup(group string) string {
	for _, s := range t {
		if group != "" && Group(s.Name) == group {
			return s.Name
		}
	}
	return ""
}

// Apply fills the field that a is for, and returns a under that setting's own
// name. A null value fills nothing, and given is then false.
func (t Table) Apply(a Assignment) (_ Assignment, given bool, err error) {
	given = a.Value.Tag != nullTag
	for _, s := range t {
		if s.Dotted && strings.HasPrefix(a.Name, s.Name+".") {
			key := textNode(a.Name[len(s.Name)+1:])
			a.Name, a.Value.Node = s.Name, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, a.Value.Node}}
		}
	}
	switch s := t.Find(a.Name); {
	case s.Name == "" && t.firstOfGroup(a.Name) != "":
		return a, false, fmt.Errorf("%s: %s is a group of settings, such as %s; it must be a map", a.Origin, a.Name, t.firstOfGroup(a.Name))
	case s.Name == "":
		return a, false, fmt.Errorf("%s: unknown setting %q; did you mean %s?", a.Origin, a.Name, t.Nearest(a.Name))
	case given:
		if err := s.Set(a.Value); err != nil {
			return a, false, fmt.Errorf("%s: %s: %w", a.Origin, a.Name, err)
		}
	}
	return a, given, nil
}

// Nearest returns the setting that name is most likely meant to be. The last
// part counts for more, as people often have it right and its group wrong.
func (t Table) Nearest(name string) string {
	const longest = 100
	last := func(s string) string { return s[strings.LastIndexByte(s, '.')+1:] }
	name = strings.ToLower(name[:min(len(name), longest)])
	// A long name may hold the setting's, with the keys of its value after it.
	guesses, parts := []string{name}, strings.Split(name, ".")
	for i := 1; i < len(parts); i++ {
		guesses = append(guesses, parts[i-1]+"."+parts[i])
	}
	best, least := "", math.MaxInt
	for _, s := range t {
		other := strings.ToLower(s.Name)
		for _, guess := range guesses {
			distance := levenshtein.ComputeDistance(guess, other) + 2*levenshtein.ComputeDistance(last(guess), last(other))
			if distance < least {
				best, least = s.Name, distance
			}
		}
	}
	return best
}
