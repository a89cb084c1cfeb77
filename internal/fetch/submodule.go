package fetch

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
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

func (g *gitRemote) packSubmodules(ctx context.Context, to *tar.Writer, ref Ref, commit string) error {
	modules, err := g.submodules(ctx, commit)
	if len(modules) == 0 {
		return err
	}
	tree, err := g.run(ctx, nil, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(tree, "\x00") {
		link, isLink := strings.CutPrefix(entry, "160000 commit ")
		version, dir, _ := strings.Cut(link, "\t")
		module, listed := modules[dir]
		if !isLink || !listed || module.update == "none" && !ref.AllSubmodules {
			continue
		}
		sub := Ref{Kind: Git, URL: submoduleURL(ref.URL, module.url), Version: version, Submodules: true, AllSubmodules: ref.AllSubmodules}
		if sub.URL == "" {
			return fmt.Errorf("its submodule %s has no url in .gitmodules", dir)
		}
		if strings.HasPrefix(sub.URL, "file:") && !strings.HasPrefix(ref.URL, "file:") {
			return fmt.Errorf("its submodule %s is a local path", dir)
		}
		download, err := g.fetcher.Get(ctx, sub)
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
