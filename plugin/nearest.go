package plugin

import (
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest returns the valid setting that name is most likely meant to be. The
// last part counts for more, as people often have it right and its group wrong.
func nearest(name string, valid func(*setting) bool) string {
	const longest = 100
	last := func(s string) string { return s[strings.LastIndexByte(s, '.')+1:] }
	name = strings.ToLower(name[:min(len(name), longest)])
	// A long name may hold the setting's, with the keys of its value after it.
	guesses, parts := []string{name}, strings.Split(name, ".")
	for i := 1; i < len(parts); i++ {
		guesses = append(guesses, parts[i-1]+"."+parts[i])
	}
	best, least := "", math.MaxInt
	for _, s := range declared() {
		other := strings.ToLower(s.name)
		for _, guess := range guesses {
			if d := levenshtein.ComputeDistance(guess, other) + 2*levenshtein.ComputeDistance(last(guess), last(other)); d < least && valid(&s) {
				best, least = s.name, d
			}
		}
	}
	return best
}
