package repo

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

// FS reads a Tree, following links as long as they stay inside it.
// It is safe for concurrent use.
type FS struct {
	tree Tree

	mu       sync.Mutex
	infos    map[string]Info
	reads    map[question]Digest
	unstable bool
}

// New returns an FS that has read nothing yet.
func New(tree Tree) *FS {
	return &FS{tree: tree, infos: map[string]Info{}, reads: map[question]Digest{}}
}

// Sent returns the directory that holds all there is to read: "." unless
// Argo CD narrowed the request.
func (f *FS) Sent() string {
	if n, ok := f.tree.(narrowed); ok {
		return n.dir
	}
	return "."
}

// Lstat describes a name that Walk or Resolve gave, without following it.
func (f *FS) Lstat(name string) (Info, error) {
	f.mu.Lock()
	info, known := f.infos[name]
	f.mu.Unlock()
	if known || IsGit(path.Base(name)) {
		return info, nil
	}
	info, err := f.tree.Lstat(name)
	f.record(OpStat, name, digestInfo(info), err)
	if err == nil {
		f.mu.Lock()
		f.infos[name] = info
		f.mu.Unlock()
	}
	return info, err
}

// Resolve follows every link in name. The result is never a Link or Missing.
func (f *FS) Resolve(name string) (string, Info, error) {
	resolved, info, err := f.resolve(name)
	if err != nil {
		return "", Info{}, &PathError{name, err}
	}
	return resolved, info, nil
}

func (f *FS) resolve(rest string) (string, Info, error) {
	at, info := ".", Info{Kind: Dir}
	for links := 0; rest != ""; {
		if rest[0] == '/' {
			return "", Info{}, ErrOutside
		}
		if info.Kind != Dir {
			return "", Info{}, fs.ErrNotExist
		}
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		rest = strings.TrimLeft(rest, "/")
		if part == ".." && at == "." {
			return "", Info{}, ErrOutside
		}
		next := path.Join(at, part)
		if part == "." || part == ".." {
			at = next
			continue
		}
		found, err := f.Lstat(next)
		switch {
		case err != nil:
			return "", Info{}, err
		case found.Kind == Missing:
			return "", Info{}, fs.ErrNotExist
		case found.Kind != Link:
			at, info = next, found
		case links == maxLinks:
			return "", Info{}, errors.New("is a loop of symbolic links")
		default:
			links++
			rest = found.Target + "/" + rest
		}
	}
	return at, info, nil
}

// Kind says what name leads to. Absence is Missing, not an error.
func (f *FS) Kind(name string) (Kind, error) {
	_, info, err := f.Resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return Missing, nil
	}
	return info.Kind, err
}

// CheckLink returns an error for a link that loops or leads outside. One that
// dangles, or leads to what was not sent, fails only when it is read.
func (f *FS) CheckLink(name, target string) error {
	_, _, err := f.Resolve(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrNotSent) {
		if fs.ValidPath(path.Join(path.Dir(name), target)) {
			return nil
		}
		return &PathError{name, ErrOutside}
	}
	return err
}

// IsFile reports whether name leads to a file that is there to read.
func (f *FS) IsFile(name string) bool {
	kind, _ := f.Kind(name)
	return kind == File
}

// ReadFile returns a file's content, which the caller must not change.
func (f *FS) ReadFile(name string) ([]byte, error) {
	resolved, info, err := f.Resolve(name)
	if err != nil {
		return nil, err
	}
	if info.Kind != File {
		return nil, &PathError{name, errors.New("is a directory, not a file")}
	}
	data, digest, err := readWithDigest(f.tree, resolved)
	f.record(OpRead, resolved, digest, err)
	if err != nil {
		return nil, &PathError{name, err}
	}
	return data, nil
}

// ReadDir lists a directory in byte order.
func (f *FS) ReadDir(name string) ([]Entry, error) {
	resolved, info, err := f.Resolve(name)
	if err != nil {
		return nil, err
	}
	if info.Kind != Dir {
		return nil, &PathError{name, errors.New("is a file, not a directory")}
	}
	entries, err := f.tree.ReadDir(resolved)
	f.record(OpList, resolved, digestEntries(entries), err)
	if err != nil {
		return nil, &PathError{name, err}
	}
	return entries, nil
}

// Walk visits everything below dir, depth first and in byte order. It does not
// follow links. For a directory, visit may return fs.SkipDir.
func (f *FS) Walk(dir string, visit func(name string, kind Kind) error) error {
	entries, err := f.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		err := visit(name, e.Kind)
		if err == nil && e.Kind == Dir {
			err = f.Walk(name, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// FindUp returns the nearest of dir and its parents that holds one of the files.
func (f *FS) FindUp(dir string, files ...string) (string, bool) {
	for ; ; dir = path.Dir(dir) {
		for _, file := range files {
			if f.IsFile(path.Join(dir, file)) {
				return dir, true
			}
		}
		if dir == "." {
			return "", false
		}
	}
}
