package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// ignored matches the paths of the fields that are left out of a comparison.
type ignored []*regexp.Regexp

// compileIgnored takes the ends of dotted paths, in which * matches any text.
func compileIgnored(fields []string) (patterns ignored) {
	for _, field := range fields {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(field, "."), ""))
		patterns = append(patterns, regexp.MustCompile(`\.`+strings.ReplaceAll(literal, `\*`, ".*")+"$"))
	}
	return patterns
}

func (patterns ignored) match(path string) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(path) })
}

// remove deletes the ignored fields of the value at path. It reports whether that has left the value empty.
func (patterns ignored) remove(path string, v manifest.Value) (emptied bool) {
	if len(patterns) == 0 {
		return false
	}
	for _, item := range manifest.Items(v) {
		patterns.remove(path, item)
	}
	fields := manifest.Fields(v)
	for key, item := range fields {
		if below := path + "." + key; patterns.match(below) || patterns.remove(below, item) {
			delete(fields, key)
			emptied = len(fields) == 0
		}
	}
	return emptied
}
