package review

import (
	"fmt"
	"path"
	"slices"

	"github.com/slipway/slipway/internal/argocd/appset"
)

func matches(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The flag has checked it.
		return matched
	})
}

// wanted includes an ApplicationSet that failed, as the apps that are asked for may be its.
func wanted(patterns []string, n *Node) bool {
	return matches(patterns, n.Name) || n.Kind == appset.Kind && n.Error != ""
}

// only returns the apps that are wanted, each under the nearest that is wanted too.
func (t Tree) only(patterns []string) (kept Tree) {
	if len(patterns) == 0 {
		return t
	}
	for _, n := range t {
		below := n.Children.only(patterns)
		if wanted(patterns, n) {
			copied := *n
			copied.Children = below
			below = Tree{&copied}
		}
		kept = append(kept, below...)
	}
	return kept
}

// checkOnly refuses a pattern that matches no app: an empty report would read as good news.
func (s *Session) checkOnly(trees ...Tree) error {
	all := slices.Collect(slices.Concat(trees...).All())
	for _, pattern := range s.Only {
		if !slices.ContainsFunc(all, func(n *Node) bool { return matches([]string{pattern}, n.Name) }) {
			return fmt.Errorf("--only %s matches no app; `slipway tree` shows them, and any that failed", pattern)
		}
	}
	return nil
}
