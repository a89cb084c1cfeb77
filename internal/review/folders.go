package review

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// listFile names all that WriteFolders wrote, and so all that it may remove.
const listFile = ".slipway-files"

var unsafeInName = regexp.MustCompile(`[^\w.@+-]|^\.`)

// namer gives out file names that differ even where case does not count.
type namer map[string]bool

func (taken namer) name(ext string, parts ...string) string {
	const longest = 200
	base := unsafeInName.ReplaceAllString(strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "_"), "_")
	base = base[:min(len(base), longest)]
	name := base + ext
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, "_", n, ext)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// WriteFolders writes a folder for each app, and a file for each object, in
// place of what an earlier call wrote to dir.
func (t Tree) WriteFolders(dir string) error {
	files, folders := map[string][]byte{}, namer{}
	modes, decrypted := map[string]fs.FileMode{}, t.decrypted()
	var names []string
	for n := range t.All() {
		objects, err := n.objects()
		if err != nil {
			return err
		}
		folder, inFolder := folders.name("", strings.Fields(n.String())...), namer{}
		for _, o := range objects {
			name := filepath.Join(folder, inFolder.name(".yaml", o.Kind(), o.Namespace(), cmp.Or(o.Name(), o.Text("metadata", "generateName"))))
			files[name], names = manifest.AppendYAML(nil, o.Data), append(names, name)
			modes[name] = 0o644
			if decrypted || o.Kind() == "Secret" {
				modes[name] = 0o600
			}
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := clearFolders(root); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	err = root.WriteFile(listFile, []byte(strings.Join(names, "\n")), 0o644)
	for _, name := range names {
		if err == nil {
			err = errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), replaceFile(root, name, files[name], modes[name]))
		}
	}
	return err
}

// decrypted is asked of the whole tree, as an app can hand a secret to its children.
func (t Tree) decrypted() bool {
	for n := range t.All() {
		if slices.ContainsFunc(n.results, func(r *render.Result) bool { return r != nil && r.Decrypted }) {
			return true
		}
	}
	return false
}

// replaceFile removes the old file first, since writing to it would keep its mode.
func replaceFile(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return root.WriteFile(name, data, mode)
}

func clearFolders(root *os.Root) error {
	list, err := root.ReadFile(listFile)
	if errors.Is(err, fs.ErrNotExist) {
		entries, err := fs.ReadDir(root.FS(), ".")
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
			return errors.New("holds files that slipway did not write; name an empty directory")
		}
		return err
	}
	for _, name := range strings.Fields(string(list)) {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = root.Remove(filepath.Dir(name)) // It goes with its last file.
	}
	return err
}
