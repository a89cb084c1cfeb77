package review

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/git"
)

// checkout is the Git repository that the user is in.
type checkout struct {
	root string
	urls []string
	// branches are the revisions for which the working tree stands.
	branches []string
}

// branchVariables name a pull request's two branches, on GitHub and GitLab.
var branchVariables = []string{"GITHUB_BASE_REF", "GITHUB_HEAD_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"}

func readCheckout(root string) checkout {
	c := checkout{root: root, urls: []string{"file://" + root}, branches: []string{"", "HEAD"}}
	var remotes string
	var asking sync.WaitGroup
	asking.Go(func() { remotes = git.Ask(root, "config", "--get-regexp", `^remote\..*\.(push)?url$`) })
	refs := git.Ask(root, "for-each-ref", "--format=%(refname) %(HEAD)%(symref)", "refs/heads", "refs/remotes/*/HEAD")
	asking.Wait()
	for line := range strings.Lines(remotes) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(url, "/") {
			url = "file://" + url
		}
		c.urls = append(c.urls, url)
	}
	// A CI checkout seldom knows the remote's default branch.
	defaults, detached := []string{"main", "master"}, true
	for line := range strings.Lines(refs) {
		name, mark, _ := strings.Cut(strings.TrimSpace(line), " ")
		if mark == "*" {
			c.branches, detached = append(c.branches, branchOf(name)), false
		} else if name == "refs/remotes/origin/HEAD" {
			defaults = []string{branchOf(strings.TrimSpace(mark))}
		}
	}
	c.branches = append(c.branches, defaults...)
	if detached {
		for ref := range strings.FieldsSeq(git.Ask(root, "for-each-ref", "--format=%(refname)", "--points-at=HEAD", "refs/heads", "refs/remotes")) {
			c.branches = append(c.branches, branchOf(ref))
		}
		for _, name := range branchVariables {
			c.branches = append(c.branches, os.Getenv(name))
		}
	}
	return c
}

// branchOf returns the name of a local or remote branch, or "" for any other ref.
func branchOf(ref string) string {
	if remote, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, name, _ := strings.Cut(remote, "/")
		return name
	}
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return name
	}
	return ""
}

// review makes the working tree stand for the branch that it is compared with, as it would be merged there.
func (c *checkout) review(revision string) {
	c.branches = append(c.branches, branchOf(git.Ask(c.root, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)))
}

func (c *checkout) is(url string) bool {
	return slices.ContainsFunc(c.urls, func(own string) bool { return fetch.SameRepository(own, url) })
}

func (c *checkout) standsFor(revision string) bool {
	return slices.Contains(c.branches, cmp.Or(branchOf(revision), revision))
}

func tidy(names []string) []string {
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], "/")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changedSince returns the files and submodules that may differ from a commit, sorted.
func (c *checkout) changedSince(commit string) ([]string, error) {
	// The plumbing commands never refresh the index, as `git diff` does.
	var untracked, indexed []string
	var asking sync.WaitGroup
	asking.Go(func() { untracked = git.Names(c.root, "ls-files", "-z", "--others", "--exclude-standard") })
	asking.Go(func() { indexed = git.Names(c.root, "ls-files", "-z", "-v") })
	changed := git.Names(c.root, "diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", commit, "--")
	asking.Wait()
	if changed == nil || untracked == nil || indexed == nil {
		return nil, errors.New("git cannot list what has changed; does `git status` work?")
	}
	for _, line := range indexed {
		// Git does not look at a file marked assume-unchanged or skip-worktree.
		if tag, name, _ := strings.Cut(line, " "); tag != "H" {
			changed = append(changed, name)
		}
	}
	return tidy(append(changed, untracked...)), nil
}
