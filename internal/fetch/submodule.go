package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/repo"
)

// submodule is an entry of .gitmodules. Its other settings, such as branch and
// shallow, do not change what `git submodule update --init` checks out.
type submodule struct{ url, update string }

// submodules returns the entries of a commit's .gitmodules, by path. As in git,
// the last value of a setting counts, and the last entry for a path.
func (g *gitRemote) submodules(ctx context.Context, commit string) (map[string]submodule, error) {
	if listed, err := g.run(ctx, nil, "ls-tree", commit, "--", ".gitmodules"); listed == "" {
		return nil, err
	}
	config, err := g.run(ctx, nil, "config", "--null", "--no-includes", "--blob", commit+":.gitmodules", "--list")
	if err != nil {
		return nil, fmt.Errorf(".gitmodules: %w", err)
	}
	settings := map[string]string{}
	var sections []string
	for entry := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
		if section, isPath := strings.CutSuffix(key, ".path"); isPath && strings.HasPrefix(section, "submodule.") {
			sections = append(sections, section)
		}
	}
	byPath := map[string]submodule{}
	for _, section := range sections {
		byPath[settings[section+".path"]] = submodule{settings[section+".url"], settings[section+".update"]}
	}
	return byPath, nil
}

// Submodule is a directory that a checkout fills from another repository.
type Submodule struct {
	Path, Commit string
	// url is as .gitmodules has it, and so may be relative.
	url string
}

// URL returns the submodule's repository, given the URL of the repository that has the submodule.
func (s Submodule) URL(parent string) string { return submoduleURL(parent, s.url) }

// filledSubmodules returns the submodules of a commit that a checkout fills. With all, submodules with update = none count too.
func (g *gitRemote) filledSubmodules(ctx context.Context, commit string, all bool) (filled []Submodule, err error) {
	modules, err := g.submodules(ctx, commit)
	if len(modules) == 0 {
		return nil, err
	}
	tree, err := g.run(ctx, nil, "ls-tree", "-r", "-z", commit)
	for entry := range strings.SplitSeq(tree, "\x00") {
		link, isLink := strings.CutPrefix(entry, "160000 commit ")
		version, dir, _ := strings.Cut(link, "\t")
		if module, listed := modules[dir]; isLink && listed && (all || module.update != "none") {
			filled = append(filled, Submodule{Path: dir, Commit: version, url: module.url})
		}
	}
	return filled, err
}

func (g *gitRemote) packSubmodules(ctx context.Context, to *tar.Writer, ref Ref, commit string) error {
	modules, err := g.filledSubmodules(ctx, commit, ref.AllSubmodules)
	if err != nil {
		return err
	}
	for _, module := range modules {
		dir := module.Path
		sub := Ref{Kind: Git, Version: module.Commit, Submodules: true, AllSubmodules: ref.AllSubmodules}
		sub.URL, err = locateSubmodule(ref.URL, dir, module.url)
		if err != nil {
			return fmt.Errorf("its submodule %s %w", dir, err)
		}
		download, err := g.fetcher.get(ctx, sub)
		if err != nil {
			return err
		}
		inner, err := gzip.NewReader(bytes.NewReader(download.Data))
		if err = cmp.Or(err, copyEntries(to, inner, dir+"/")); err != nil {
			return err
		}
	}
	return nil
}

// locateSubmodule returns where to fetch the submodule at dir from. Its URL is the
// repository's to choose, so it never leads to another directory of this machine.
func locateSubmodule(parent, dir, url string) (string, error) {
	if url == "" {
		return "", errors.New("has no url in .gitmodules")
	}
	found := submoduleURL(parent, url)
	if checkout, inCheckout := strings.CutPrefix(parent, "file://"); inCheckout && (isLocal(found) || filepath.IsAbs(found)) {
		if clone := filepath.Join(checkout, dir); repo.CheckoutOf(clone) == clone && isWithin(checkout, clone) {
			return "file://" + clone, nil
		}
		if origin := git.Ask(checkout, "config", "--get", "remote.origin.url"); origin != "" {
			found = submoduleURL(origin, url)
		}
	}
	if isLocal(found) || filepath.IsAbs(found) {
		return "", errors.New("is a local path, and is not checked out")
	}
	return found, nil
}

// isWithin reports whether name lies below dir once links are followed.
func isWithin(dir, name string) bool {
	dir, dirErr := filepath.EvalSymlinks(dir)
	name, err := filepath.EvalSymlinks(name)
	return dirErr == nil && err == nil && strings.HasPrefix(name, dir+string(filepath.Separator))
}

func submoduleURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	parent, url = strings.TrimRight(parent, "/")+"/", path.Clean(url)
	for strings.HasPrefix(url, "../") && parent != "" {
		parent, url = parent[:strings.LastIndexAny(parent[:len(parent)-1], "/:")+1], url[len("../"):]
	}
	return parent + url
}
