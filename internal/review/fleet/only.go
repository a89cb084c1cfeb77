package fleet

import (
	"fmt"
	"path"
	"slices"

	"github.com/slipway/slipway/internal/argocd/appset"
)

// matches reports whether a name matches one of the patterns of --only. Without patterns, every name matches.
func matches(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The flag has checked the pattern.
		return matched
	})
}

// selects reports whether the user asked about an app.
func (l *Loader) selects(n *node) bool {
	d, only := n.definition, l.options.Only
	switch {
	case matches(only, d.name):
		return true
	case !n.status.IsFailure():
		return false
	case d.kind == appset.Kind:
		return true // The apps that the user asked about may be among those that it would generate.
	default:
		// A broken root file is named by its path, whose slashes * does not match.
		return d.kind == "" && matches(only, "")
	}
}

// checkOnly refuses a pattern that matches no app, because an empty report would read as good news.
func (l *Loader) checkOnly(top nodes) error {
	apps := slices.Collect(top.all())
	for _, pattern := range l.options.Only {
		if !slices.ContainsFunc(apps, func(n *node) bool { return matches([]string{pattern}, n.definition.name) }) {
			return fmt.Errorf("--only %s matches no app; `slipway tree` shows them, and any that failed", pattern)
		}
	}
	return nil
}
