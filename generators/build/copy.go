package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Copies get a fixed time, so that whatever a build writes stands out.
var (
	sourceTime     = time.Date(2001, 1, 2, 0, 0, 0, 0, time.UTC)
	buildStartTime = sourceTime.Add(24 * time.Hour)
	// manifestTime is older, for a make that is called by its path and so is not wrapped.
	manifestTime = sourceTime.Add(-24 * time.Hour)
)

// stamp tells a file that was written from one that was not. The checksum
// catches `cp -p`.
type stamp struct {
	modified int64
	checksum uint32
}

type copier struct {
	*scratch
	ctx  context.Context
	in   *generators.Input
	done map[string]bool
}

// copy fills the scratch repository: all of it, or the app and the inputs.
func (s *scratch) copy(ctx context.Context, in *generators.Input, inputs []string) error {
	c := copier{s, ctx, in, map[string]bool{}}
	if len(inputs) == 0 {
		return c.path(in.Repo.Sent())
	}
	for _, pattern := range inputs {
		matches, err := in.Repo.Glob(in.Dir, pattern)
		if err == nil && len(matches) == 0 {
			err = fmt.Errorf("%s matches nothing", in.Path(pattern))
		}
		for i := 0; err == nil && i < len(matches); i++ {
			err = c.path(matches[i].Name)
		}
		if err != nil {
			return fmt.Errorf("build.inputs: %w", err)
		}
	}
	return c.path(in.Dir)
}

// path copies name to where it really is, with any link on the way to it.
func (c copier) path(name string) error {
	dir, _, err := c.in.Repo.Resolve(path.Dir(name))
	if err == nil && dir != path.Dir(name) {
		err = c.path(path.Dir(name))
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.repo, dir), 0o755); err != nil {
		return err
	}
	return c.entry(path.Join(dir, path.Base(name)))
}

func (c copier) entry(name string) error {
	if c.done[name] || c.isWorkDir(name) {
		return nil
	}
	c.done[name] = true
	if c.ctx.Err() != nil {
		return fmt.Errorf("copying the repository: %w", context.Cause(c.ctx))
	}
	info, err := c.in.Repo.Lstat(name)
	switch {
	case err != nil:
		return &repo.PathError{Path: name, Err: err}
	case info.Kind == repo.File:
		return c.file(name, info.Executable)
	case info.Kind == repo.Link:
		return c.link(name, info.Target)
	}
	entries, err := c.in.Repo.ReadDir(name)
	if err == nil {
		err = os.MkdirAll(filepath.Join(c.repo, name), 0o755)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = c.entry(path.Join(name, entries[i].Name))
	}
	return err
}

// isWorkDir keeps a work directory inside the checkout from being copied into itself.
func (c copier) isWorkDir(name string) bool {
	return strings.HasSuffix(c.workDir, "/"+name)
}

func (c copier) file(name string, executable bool) error {
	data, err := c.in.Repo.ReadFile(name)
	if err != nil {
		return err
	}
	if !c.verbatim {
		data, err = cleanSource(name, data)
		if err != nil {
			return err
		}
	}
	mode := fs.FileMode(0o644)
	// The stock plugin server may have stripped the executable bits.
	if executable || bytes.HasPrefix(data, []byte("#!")) || bytes.HasPrefix(data, []byte("\x7fELF")) || path.Base(name) == "configure" {
		mode = 0o755
	}
	when := sourceTime
	if manifest.HasExtension(name) {
		when = manifestTime
	}
	c.copied[name] = stamp{when.UnixNano(), crc32.ChecksumIEEE(data)}
	target := filepath.Join(c.repo, name)
	if err := os.WriteFile(target, data, mode); err != nil {
		return err
	}
	return os.Chtimes(target, when, when)
}

func (c copier) link(name, target string) error {
	resolved, _, err := c.in.Repo.Resolve(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// It may lead to something that the build is yet to write.
		if !filepath.IsLocal(path.Join(path.Dir(name), target)) {
			return nil
		}
	case err != nil && repo.Within(c.in.Dir, name) && manifest.HasExtension(name):
		return err
	case err != nil:
		return nil // A link that cannot be followed is left out.
	default:
		// Pointing straight at the end of a chain spares copying the chain.
		target, err = filepath.Rel(path.Dir(name), resolved)
		if err == nil {
			err = c.path(resolved)
		}
		if err != nil {
			return err
		}
	}
	return os.Symlink(target, filepath.Join(c.repo, name))
}

// written reports whether the build wrote the file at a resolved name.
func (s *scratch) written(name string, data []byte) bool {
	info, err := os.Lstat(filepath.Join(s.repo, name))
	return err != nil || s.copied[name] != stamp{info.ModTime().UnixNano(), crc32.ChecksumIEEE(data)}
}
