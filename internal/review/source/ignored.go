package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/repo"
)

// ignoredIn returns the untracked files of a checkout that Git ignores, sorted. Argo CD
// never sees them, and they may hold the user's secrets. A branch can edit .gitignore,
// so the rules of the revision, and of the branches that it could be merged into, count too.
func ignoredIn(dir, revision string) ([]string, error) {
	if repo.CheckoutOf(dir) != dir {
		return nil, nil
	}
	var untracked []string
	var asking sync.WaitGroup
	asking.Go(func() { untracked = git.Names(dir, "ls-files", "-z", "--others", "--exclude-standard") })
	ignored := git.Names(dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	asking.Wait()
	if len(untracked) == 0 {
		return sortedPaths(ignored), nil
	}
	for _, commit := range commitsUnderReview(dir, revision) {
		more, err := ignoredAt(dir, commit, untracked)
		if err != nil {
			return nil, fmt.Errorf("cannot tell what .gitignore ignores at %.12s: %w", commit, err)
		}
		ignored = append(ignored, more...)
	}
	return sortedPaths(ignored), nil
}

func commitsUnderReview(dir, revision string) []string {
	refs := []string{"for-each-ref", "--format=%(objectname)"}
	for _, branch := range currentBranches(dir) {
		if branch != "" {
			refs = append(refs, "refs/heads/"+branch, "refs/remotes/origin/"+branch)
		}
	}
	commits := strings.Fields(git.Ask(dir, refs...) + " " + git.Commit(dir, "HEAD"))
	if revision != "" {
		commits = append(commits, strings.Fields(git.Commit(dir, revision))...)
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// ignoredAt returns the names that a commit's rules ignore. Git reads rules only from
// a working tree, so it is given a temporary tree that holds only the .gitignore files.
func ignoredAt(dir, commit string, names []string) ([]string, error) {
	tree, err := git.OpenTree(dir, commit)
	if err != nil {
		return nil, err
	}
	rules, err := os.MkdirTemp("", "slipway-ignore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(rules)
	for _, above := range directoriesAbove(names) {
		if err := copyRules(tree, path.Join(above, ".gitignore"), rules); err != nil {
			return nil, err
		}
	}
	runner := git.Runner{Dir: rules, Stdin: strings.NewReader("./" + strings.Join(names, "\x00./"))}
	out, err := runner.Run(context.Background(),
		"--git-dir", filepath.Join(dir, ".git"), "--work-tree", rules, "check-ignore", "--no-index", "--stdin", "-z")
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.ExitCode() == 1 {
		return nil, nil // Status 1 means that nothing is ignored.
	}
	var ignored []string
	for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		ignored = append(ignored, path.Clean(name))
	}
	return ignored, err
}

func directoriesAbove(names []string) []string {
	dirs := []string{"."}
	for _, name := range names {
		for dir := path.Dir(path.Clean(name)); dir != "."; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func copyRules(from repo.Tree, name, to string) error {
	if info, _ := from.Lstat(name); info.Kind != repo.File {
		return nil
	}
	data, err := from.ReadFile(name)
	if err != nil {
		return err
	}
	target := filepath.Join(to, name)
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, data, 0o600))
}
