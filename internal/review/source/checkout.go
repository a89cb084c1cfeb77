package source

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/giturl"
)

// checkout is the Git repository that the user is in.
type checkout struct {
	root string
	// urls are the checkout's own file:// URL, and the URLs of its remotes.
	urls []string
	// branches are the branches under review: the working tree is read in place of any of them.
	branches []string
}

// branchVariables name a pull request's two branches, on GitHub and GitLab.
var branchVariables = []string{
	"GITHUB_BASE_REF", "GITHUB_HEAD_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
}

// readCheckout asks Git about a checkout. If the revision that it is compared
// with is a branch, that branch is under review too, as the change would be merged there.
func readCheckout(root, revision string) checkout {
	c := checkout{root: root}
	var compared string
	var asking sync.WaitGroup
	asking.Go(func() { c.urls = checkoutURLs(root) })
	if revision != "" {
		asking.Go(func() {
			compared = git.Ask(root, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
		})
	}
	c.branches = currentBranches(root)
	asking.Wait()
	c.branches = append(c.branches, branchOf(compared))
	return c
}

func checkoutURLs(root string) []string {
	urls := []string{"file://" + root}
	for line := range strings.Lines(git.Ask(root, "config", "--get-regexp", `^remote\..*\.(push)?url$`)) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(url, "/") {
			url = "file://" + url
		}
		urls = append(urls, url)
	}
	return urls
}

// currentBranches returns the checked-out branch and the default branch, in each way that an Application may name them.
func currentBranches(root string) []string {
	branches := []string{"", "HEAD"}
	defaults := []string{"main", "master"} // A CI checkout seldom knows the remote's default branch.
	detached := true
	refs := git.Ask(root, "for-each-ref", "--format=%(refname) %(HEAD)%(symref)", "refs/heads", "refs/remotes/*/HEAD")
	for line := range strings.Lines(refs) {
		name, mark, _ := strings.Cut(strings.TrimSpace(line), " ")
		if mark == "*" {
			branches = append(branches, branchOf(name))
			detached = false
		} else if name == "refs/remotes/origin/HEAD" {
			defaults = []string{branchOf(strings.TrimSpace(mark))}
		}
	}
	branches = append(branches, defaults...)
	if !detached {
		return branches
	}
	atHead := git.Ask(root, "for-each-ref", "--format=%(refname)", "--points-at=HEAD", "refs/heads", "refs/remotes")
	for ref := range strings.FieldsSeq(atHead) {
		branches = append(branches, branchOf(ref))
	}
	for _, name := range branchVariables {
		branches = append(branches, os.Getenv(name))
	}
	return branches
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

func (c checkout) hasURL(url string) bool {
	return slices.ContainsFunc(c.urls, func(own string) bool { return giturl.Same(own, url) })
}

func (c checkout) isUnderReview(revision string) bool {
	return slices.Contains(c.branches, cmp.Or(branchOf(revision), revision))
}

// sortedPaths removes duplicates, and the slash with which Git ends a directory's name.
func sortedPaths(names []string) []string {
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], "/")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changedSince returns the files and submodules that may differ from a commit, sorted.
func (c checkout) changedSince(commit string) ([]string, error) {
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
	return sortedPaths(append(changed, untracked...)), nil
}

// defaultCommit returns the tip of the default branch, or "" if that branch is checked out or is unknown.
func (c checkout) defaultCommit() string {
	current := git.Ask(c.root, "symbolic-ref", "--quiet", "HEAD")
	candidates := []string{"main", "master"}
	if known := git.Ask(c.root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); known != "" {
		candidates = []string{branchOf(known)}
	}
	for _, branch := range candidates {
		if branch == branchOf(current) {
			return ""
		}
		if commit := cmp.Or(git.Commit(c.root, "refs/remotes/origin/"+branch), git.Commit(c.root, "refs/heads/"+branch)); commit != "" {
			return commit
		}
	}
	return ""
}
