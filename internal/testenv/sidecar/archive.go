package sidecar

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// Entry is one entry of an archive. With no Type it is a file, or a link if it has a Target.
type Entry struct {
	Name, Content, Target string
	Type                  byte
}

// Entries returns files in the order of their names.
func Entries(files map[string]string) []Entry {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, Entry{Name: name, Content: files[name]})
	}
	return entries
}

// Pack returns a gzipped tar archive, compressed as the repo-server does it.
func Pack(entries ...Entry) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	must := func(err error) {
		if err != nil {
			panic(err) // Only a test's own mistake fails a write to memory.
		}
	}
	for _, e := range entries {
		h := &tar.Header{Name: e.Name, Typeflag: e.Type, Linkname: e.Target, Size: int64(len(e.Content)), Mode: 0o644}
		switch {
		case e.Type == tar.TypeDir:
			h.Mode = 0o755
		case e.Type == 0 && e.Target != "":
			h.Typeflag = tar.TypeSymlink
		}
		must(w.WriteHeader(h))
		_, err := w.Write([]byte(e.Content))
		must(err)
	}
	must(w.Close())
	must(zipped.Close())
	return out.Bytes()
}

// ReadDir returns the entries that the repo-server would send for a checkout,
// with .git excluded.
func ReadDir(t testing.TB, dir string) []Entry {
	t.Helper()
	var entries []Entry
	testenv.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		e := Entry{Name: name}
		switch {
		case err != nil:
			return err
		case name == ".git":
			return fs.SkipDir
		case d.IsDir():
			e.Type = tar.TypeDir
		case d.Type() == fs.ModeSymlink:
			e.Target, err = os.Readlink(filepath.Join(dir, name))
		default:
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			e.Content = string(data)
		}
		entries = append(entries, e)
		return err
	}))
	return entries
}
