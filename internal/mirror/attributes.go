package mirror

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/sandbox"
)

// filteredContent replaces a file that has a filter other than LFS. What that filter
// does is in the repo-server's Git configuration, which the sidecar cannot see.
const filteredContent = "\x00slipway: this file has a Git filter\x00"

// applyAttributes returns the id of a tree whose files are as a checkout of tree would write them. If that is another
// tree, the reference keepAs points to it. So reading needs no attributes, and an object id stands for a file's true content.
func (c *clone) applyAttributes(ctx context.Context, tree, keepAs string) (string, error) {
	listing, err := c.run(ctx, gitIn(c.dir), "", "ls-tree", "-r", "-z", tree)
	if err != nil || !strings.Contains(listing, ".gitattributes\x00") {
		return tree, err
	}
	scratch, err := os.MkdirTemp(c.dir, "checkout-")
	if err != nil {
		return "", err
	}
	defer sandbox.RemoveAll(scratch) //nolint:errcheck // If this fails, the directory is removed with the clone.
	// The work tree stays empty but for temporary files, so Git takes every .gitattributes from the index.
	v := converter{clone: c, git: gitIn(c.dir), modes: regularFiles(listing)}
	v.git.Dir = scratch
	v.git.Env = append(v.git.Env, "GIT_WORK_TREE="+scratch, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	return v.convert(ctx, tree, keepAs)
}

// regularFiles returns the mode of each file in the output of `ls-tree -z`, by its path.
func regularFiles(listing string) map[string]string {
	modes := map[string]string{}
	for line := range strings.SplitSeq(listing, "\x00") {
		if info, name, _ := strings.Cut(line, "\t"); strings.HasPrefix(info, "100") {
			modes[name], _, _ = strings.Cut(info, " ")
		}
	}
	return modes
}

// converter has Git itself convert the files of one tree, through a temporary index.
type converter struct {
	clone *clone
	git   git.Runner
	modes map[string]string
}

func (v converter) run(ctx context.Context, input []string, args ...string) (string, error) {
	return v.clone.run(ctx, v.git, strings.Join(append(slices.Clip(input), ""), "\x00"), args...)
}

func (v converter) convert(ctx context.Context, tree, keepAs string) (string, error) {
	if _, err := v.run(ctx, nil, "read-tree", tree); err != nil {
		return "", err
	}
	converted, filtered, err := v.classify(ctx)
	if err != nil || len(converted)+len(filtered) == 0 {
		return tree, err
	}
	contents, err := v.checkOut(ctx, converted, filtered)
	if err != nil {
		return "", err
	}
	if err := v.replace(ctx, contents); err != nil {
		return "", err
	}
	tree, err = v.run(ctx, nil, "write-tree")
	if err != nil {
		return "", err
	}
	tree = strings.TrimSpace(tree)
	_, err = v.run(ctx, nil, "update-ref", keepAs, tree)
	return tree, err
}

// classify returns the files that a checkout may convert, and the files that have an unknown filter.
func (v converter) classify(ctx context.Context) (converted, filtered []string, err error) {
	out, err := v.run(ctx, slices.Sorted(maps.Keys(v.modes)), "check-attr", "--cached", "--stdin", "-z", "--all")
	if err != nil {
		return nil, nil, err
	}
	for triple := range slices.Chunk(splitNames(out), 3) {
		name, attribute, value := triple[0], triple[1], triple[2]
		switch {
		case value == "unset":
		case attribute == "filter" && value != "lfs" && value != "set": // An LFS pointer is known by its content.
			filtered = append(filtered, name)
		case attribute == "eol" && value == "crlf", attribute == "ident", attribute == "working-tree-encoding":
			converted = append(converted, name)
		}
	}
	return slices.Compact(converted), filtered, nil
}

// splitNames splits what git prints with -z.
func splitNames(out string) []string {
	names := strings.Split(out, "\x00")
	return names[:len(names)-1]
}

// checkOut returns, by path, the temporary file that holds each file's new content.
func (v converter) checkOut(ctx context.Context, converted, filtered []string) (map[string]string, error) {
	out, err := v.run(ctx, converted, "checkout-index", "--temp", "--stdin", "-z")
	if err != nil {
		return nil, err
	}
	contents := map[string]string{}
	for _, line := range splitNames(out) {
		temporary, name, _ := strings.Cut(line, "\t")
		contents[name] = temporary
	}
	const standIn = "filtered"
	for _, name := range filtered {
		contents[name] = standIn
	}
	return contents, os.WriteFile(filepath.Join(v.git.Dir, standIn), []byte(filteredContent), 0o600)
}

// replace stores the temporary files as they are, and puts them into the index.
func (v converter) replace(ctx context.Context, contents map[string]string) error {
	names := slices.Sorted(maps.Keys(contents))
	var files strings.Builder
	for _, name := range names {
		fmt.Fprintln(&files, contents[name])
	}
	out, err := v.clone.run(ctx, v.git, files.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return err
	}
	var updates []string
	for i, id := range strings.Fields(out) {
		updates = append(updates, v.modes[names[i]]+" "+id+"\t"+names[i])
	}
	_, err = v.run(ctx, updates, "update-index", "-z", "--index-info")
	return err
}
