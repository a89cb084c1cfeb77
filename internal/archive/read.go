package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/slipway/slipway/internal/repo"
)

// Limits bound an archive. Zero means no limit.
type Limits struct {
	// Bytes counts everything inflated, Git's own files too.
	Bytes int64
	// Files counts the names that are kept.
	Files int
}

// The errors for an archive over its Limits.
var (
	ErrTooLarge     = errors.New("is too large")
	ErrTooManyFiles = errors.New("has too many files")
)

// maxName is Linux's limit on a path, so no checkout has a longer one.
const maxName = 4096

// typicalName is well above the average length of a path in a repository.
const typicalName = 200

// buffers are reused, as a request that hits the cache allocates little else.
type buffers struct {
	in, out *bufio.Reader
	gzip    gzip.Reader
	content *bufio.Writer
}

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{in: bufio.NewReaderSize(nil, 32<<10), out: bufio.NewReaderSize(nil, 32<<10), content: bufio.NewWriterSize(nil, 128<<10)}
}}

// Read reads an archive to its end, skipping Git's own files.
func (st *Store) Read(stream io.Reader, limits Limits) (*Snapshot, error) {
	content, err := st.newContent()
	if err != nil {
		return nil, err
	}
	b := spareBuffers.Get().(*buffers)
	defer func() {
		b.in.Reset(nil)
		b.content.Reset(nil)
		spareBuffers.Put(b)
	}()
	b.in.Reset(stream)
	b.content.Reset(content)
	x := &index{
		limits: limits, content: b.content,
		nodes: []Node{{Name: ".", Info: repo.Info{Kind: repo.Dir}}}, byName: map[string]int{".": 0}, implied: map[string]bool{".": true},
	}
	err = b.gzip.Reset(b.in)
	if err == nil {
		b.out.Reset(&limited{&b.gzip, limits.Bytes, 0})
		err = x.read(b.out)
	}
	if err == nil {
		err = b.content.Flush()
	}
	if err != nil {
		content.file.Close()
		content.release()
		if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("is cut short")
		}
		return nil, err
	}
	snapshot := newSnapshot(x.nodes, x.byName, content.file, content.release)
	snapshot.Marker = x.git.marker(x.nodes)
	return snapshot, nil
}

// limited is an io.LimitReader whose end is an error.
type limited struct {
	r          io.Reader
	most, read int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	l.read += int64(n)
	if l.most > 0 && l.read > l.most {
		return 0, ErrTooLarge
	}
	return n, err
}

type index struct {
	limits  Limits
	content *bufio.Writer
	size    int64
	names   int // their total length
	nodes   []Node
	byName  map[string]int
	// implied holds the directories that have had no entry of their own yet.
	implied map[string]bool
	git     gitEntries
}

func (x *index) read(inflated io.Reader) error {
	for entries := tar.NewReader(inflated); ; {
		h, err := entries.Next()
		if err == io.EOF {
			// Reading on checks gzip's own sum.
			_, err = io.Copy(io.Discard, inflated)
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if err := x.entry(h, entries); err != nil {
			return err
		}
	}
}

func (x *index) entry(h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	if len(h.Name) > maxName || len(h.Linkname) > maxName {
		return fmt.Errorf("has an entry with a name of over %d bytes", maxName)
	}
	isGit := false
	for part := range strings.SplitSeq(h.Name, "/") {
		if part == ".." || strings.HasPrefix(h.Name, "/") || h.Name == "" {
			return fmt.Errorf("has an entry %q that %w", h.Name, repo.ErrOutside)
		}
		isGit = isGit || repo.IsGit(part)
	}
	if isGit {
		return x.git.add(h, content)
	}
	n := Node{Name: path.Clean(h.Name)}
	switch h.Typeflag {
	case tar.TypeDir:
		n.Info.Kind = repo.Dir
	case tar.TypeSymlink:
		n.Info = repo.Info{Kind: repo.Link, Target: h.Linkname}
	case tar.TypeReg:
		n.Info, n.Offset, n.Size = repo.Info{Kind: repo.File, Executable: h.Mode&0o100 != 0}, x.size, h.Size
		// A sparse file is larger than what is inflated for it.
		x.size += h.Size
		if x.size < 0 || x.limits.Bytes > 0 && x.size > x.limits.Bytes {
			return ErrTooLarge
		}
	default:
		// Skipping a hard link would lose a file.
		return fmt.Errorf("has an entry %q that is no file, directory or symbolic link", h.Name)
	}
	if err := x.add(n); err != nil {
		return err
	}
	_, err := x.content.ReadFrom(content)
	return err
}

func (x *index) add(n Node) error {
	if _, taken := x.byName[n.Name]; taken {
		if n.Info.Kind != repo.Dir || !x.implied[n.Name] {
			return fmt.Errorf("has the entry %q twice", n.Name)
		}
		delete(x.implied, n.Name)
		return nil
	}
	missing := []Node{n}
	for dir := path.Dir(n.Name); ; dir = path.Dir(dir) {
		if i, known := x.byName[dir]; known && x.nodes[i].Info.Kind == repo.Dir {
			break
		} else if known {
			return fmt.Errorf("has an entry %q below %q, which is no directory", n.Name, dir)
		}
		missing, x.implied[dir] = append(missing, Node{Name: dir, Info: repo.Info{Kind: repo.Dir}}), true
	}
	for _, n := range slices.Backward(missing) {
		x.byName[n.Name], x.nodes = len(x.nodes), append(x.nodes, n)
		x.names += len(n.Name) + len(n.Info.Target)
	}
	// Long names take the memory of many files.
	if most := x.limits.Files; most > 0 && (len(x.nodes)-1 > most || x.names > maxName+most*typicalName) {
		return ErrTooManyFiles
	}
	return nil
}
