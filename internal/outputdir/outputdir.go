// Package outputdir writes the manifests of many apps to disk, for --output-dir, and reads them back for verify.
package outputdir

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
	"github.com/slipway/slipway/internal/review/fleet"
)

// listFile names all the files that Write wrote, and so all that a later Write may remove.
const listFile = ".slipway-files"

// file is one object, ready to be written.
type file struct {
	name    string
	content []byte
	mode    fs.FileMode
}

// Write writes a folder for each app and a file for each object, in place of what an earlier call wrote to dir.
func Write(dir string, apps []fleet.Generated) error {
	files, err := layOut(apps)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := removeEarlier(root); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	var names []string
	for _, f := range files {
		names = append(names, f.name)
	}
	if err := root.WriteFile(listFile, []byte(strings.Join(names, "\n")), 0o644); err != nil {
		return err
	}
	for _, f := range files {
		if err := f.write(root); err != nil {
			return err
		}
	}
	return nil
}

func layOut(apps []fleet.Generated) (files []file, err error) {
	folders := namer{}
	for _, app := range apps {
		objects, err := render.Objects(app.Manifests)
		if err != nil {
			return nil, err
		}
		folder, inFolder := folders.folderOf(app.App), namer{}
		for _, o := range objects {
			base := inFolder.name(".yaml", o.Kind(), o.Namespace(), cmp.Or(o.Name(), o.Text("metadata", "generateName")))
			f := file{name: filepath.Join(folder, base), content: manifest.AppendYAML(nil, o.Data), mode: 0o644}
			if app.Decrypted || o.Kind() == "Secret" {
				f.mode = 0o600
			}
			files = append(files, f)
		}
	}
	return files, nil
}

var unsafeInName = regexp.MustCompile(`[^\w.@+-]|^\.`)

// namer gives out file names that differ even on a file system that ignores case.
type namer map[string]bool

func (taken namer) folderOf(app string) string { return taken.name("", strings.Fields(app)...) }

func (taken namer) name(extension string, parts ...string) string {
	const longest = 200
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	base := unsafeInName.ReplaceAllString(strings.Join(parts, "_"), "_")
	base = base[:min(len(base), longest)]
	name := base + extension
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, "_", n, extension)
	}
	taken[strings.ToLower(name)] = true
	return name
}

func (f file) write(root *os.Root) error {
	if err := root.MkdirAll(filepath.Dir(f.name), 0o755); err != nil {
		return err
	}
	// Writing to an existing file would keep its mode.
	if err := root.Remove(f.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return root.WriteFile(f.name, f.content, f.mode)
}

func removeEarlier(root *os.Root) error {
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
		_ = root.Remove(filepath.Dir(name)) // This succeeds once the folder's last file is gone.
	}
	return err
}
