package fetch

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

var (
	fullCommit  = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
	shortCommit = regexp.MustCompile(`^[0-9a-fA-F]{7,39}$`)
)

func (f *Fetcher) gitTags(ctx context.Context, ref Ref) (note, error) {
	g, err := f.openGit(ctx, ref)
	if err != nil {
		return note{}, err
	}
	defer g.close()
	refs, err := g.list(ctx, "refs/tags/*")
	if err != nil {
		return note{}, err
	}
	var tags []string
	for name := range refs {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok && !strings.HasSuffix(tag, "^{}") {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return f.writeBytes([]byte(strings.Join(tags, "\n")))
}

func (f *Fetcher) gitTree(ctx context.Context, ref Ref) (note, error) {
	g, err := f.openGit(ctx, ref)
	if err != nil {
		return note{}, err
	}
	defer g.close()
	if fullCommit.MatchString(ref.Version) {
		return g.export(ctx, ref, ref.Version)
	}
	name, commit, err := g.resolve(ctx, cmp.Or(ref.Version, "HEAD"))
	if err != nil {
		return note{}, err
	}
	if name == "" {
		return g.export(ctx, ref, ref.Version)
	}
	answered, exact := time.Now(), ref
	exact.Version = commit
	n, err := f.remember(ctx, exact, func(ctx context.Context, _ note) (note, error) { return g.export(ctx, exact, name) })
	tag, isTag := strings.CutPrefix(name, "refs/tags/")
	return note{Resolved: n.Resolved, Blob: n.Blob, Release: isTag && isExact(path.Base(tag)), Answered: answered}, err
}

func (g *gitRemote) list(ctx context.Context, patterns ...string) (map[string]string, error) {
	out, err := g.online(ctx, []string{"ls-remote"}, patterns...)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		if commit, name, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok && fullCommit.MatchString(commit) {
			refs[name] = commit
		}
	}
	return refs, err
}

// resolve finds a name as Git would. It returns none for an abbreviated commit.
func (g *gitRemote) resolve(ctx context.Context, version string) (name, commit string, err error) {
	if strings.ContainsAny(version, " :*?[\\^~\n") || strings.HasPrefix(version, "-") || strings.HasPrefix(version, "+") {
		return "", "", errors.New("that is not a branch, tag or commit")
	}
	refs, err := g.list(ctx, version, version+"^{}")
	if err != nil {
		return "", "", err
	}
	for _, name := range []string{version, "refs/" + version, "refs/tags/" + version, "refs/heads/" + version} {
		if commit := cmp.Or(refs[name+"^{}"], refs[name]); commit != "" {
			return name, commit, nil
		}
	}
	if !shortCommit.MatchString(version) {
		return "", "", missing{errors.New("there is no such branch or tag")}
	}
	return "", "", nil
}

// export stores the tree of the commit ref.Version, which fetching want should bring.
func (g *gitRemote) export(ctx context.Context, ref Ref, want string) (note, error) {
	if _, err := g.run(ctx, nil, "init", "--quiet", "--bare", "--template=", "."); err != nil {
		return note{}, err
	}
	find := func() string {
		out, _ := g.run(ctx, nil, "rev-parse", "--verify", "--quiet", ref.Version+"^{commit}") // It prints nothing on failure.
		return strings.TrimSpace(out)
	}
	_, err := g.online(ctx, []string{"fetch", "--progress", "--depth=1", "--no-tags"}, want)
	commit := find()
	if _, unreachable := errors.AsType[transient](err); commit == "" && !unreachable {
		// Not every server gives a commit by its name alone.
		_, err = g.online(ctx, []string{"fetch", "--progress", "--depth=2147483647"}, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
		commit = find()
	}
	if commit == "" {
		return note{}, cmp.Or[error](err, missing{errors.New("there is no such commit")})
	}
	if !ref.Export {
		attributes := filepath.Join(g.dir, "info", "attributes")
		if err := errors.Join(os.MkdirAll(filepath.Dir(attributes), 0o700), os.WriteFile(attributes, []byte("* -export-ignore -export-subst\n"), 0o600)); err != nil {
			return note{}, err
		}
	}
	n, err := g.fetcher.writeBlob(func(w io.Writer) error { return g.pack(ctx, w, ref, commit) })
	n.Resolved, n.Pinned = commit, true
	return n, err
}

func (g *gitRemote) pack(ctx context.Context, w io.Writer, ref Ref, commit string) error {
	zipped := gzip.NewWriter(w)
	entries := tar.NewWriter(zipped)
	archive, into := io.Pipe()
	go func() {
		_, err := g.run(ctx, into, "archive", "--format=tar", commit)
		into.CloseWithError(err)
	}()
	err := copyEntries(entries, archive, "")
	archive.Close()
	if err == nil && ref.Submodules {
		err = g.packSubmodules(ctx, entries, ref, commit)
	}
	return cmp.Or(err, entries.Close(), zipped.Close())
}

func copyEntries(to *tar.Writer, from io.Reader, prefix string) error {
	for entries := tar.NewReader(from); ; {
		h, err := entries.Next()
		if err == io.EOF {
			_, err = io.Copy(io.Discard, from) // This is where a failure of git shows.
			return err
		}
		if err != nil {
			return err
		}
		if h.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := to.WriteHeader(&tar.Header{Typeflag: h.Typeflag, Name: prefix + h.Name, Linkname: h.Linkname, Size: h.Size, Mode: h.Mode}); err != nil {
			return err
		}
		if _, err := io.Copy(to, entries); err != nil {
			return err
		}
	}
}
