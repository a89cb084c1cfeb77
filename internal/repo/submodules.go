package repo

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// StockWorkDir holds the requests of Argo CD's stock plugin server, one directory each.
const StockWorkDir = "/_cmp_server/"

// ErrNotCheckedOut marks a read in a submodule whose files are not on this machine.
// Argo CD would check the submodule out, so it must not be treated as empty.
var ErrNotCheckedOut = errors.New("is not checked out")

// NotCheckedOut returns the error for a read in the submodule at dir.
func NotCheckedOut(dir string) error {
	return fmt.Errorf("the submodule %s %w; run `git submodule update --init --recursive`", dir, ErrNotCheckedOut)
}

// SubmodulePaths returns the directories of a .gitmodules file that `git submodule update --init` fills.
func SubmodulePaths(gitmodules []byte) (dirs []string) {
	options := ini.LoadOptions{InsensitiveKeys: true, AllowBooleanKeys: true, UnescapeValueDoubleQuotes: true}
	file, err := ini.LoadSources(options, gitmodules)
	if err != nil {
		return nil // Git fills nothing from a broken file.
	}
	for _, section := range file.Sections() {
		settings := section.KeysHash()
		dir := path.Clean(settings["path"])
		if dir != "." && filepath.IsLocal(dir) && settings["update"] != "none" {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// absentSubmodules returns the submodules below an absolute directory that are not checked out, at any
// depth. It does not run Git, which would slow down every render.
func absentSubmodules(root string) (dirs []string) {
	// What Argo CD sends is complete: an empty submodule there means that the operator has turned submodules off.
	if strings.Contains(root, StockWorkDir) {
		return nil
	}
	top := CheckoutOf(root)
	if top == "" {
		return nil
	}
	for _, absent := range absentIn(top, map[string]bool{}) {
		if dir, err := filepath.Rel(root, absent); err == nil && filepath.IsLocal(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// absentIn returns the absolute paths of a checkout's submodules that are not checked out.
// Seen holds the directories already visited, since a .gitmodules file may list a directory many times.
func absentIn(checkout string, seen map[string]bool) (dirs []string) {
	name := filepath.Join(checkout, ".gitmodules")
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	gitmodules, _ := os.ReadFile(name) // Git fills nothing from an unreadable file.
	for _, listed := range SubmodulePaths(gitmodules) {
		dir := filepath.Join(checkout, listed)
		if resolved, _ := filepath.EvalSymlinks(dir); resolved != dir || seen[dir] {
			continue
		}
		seen[dir] = true
		if isUnfilled(dir) {
			dirs = append(dirs, dir)
		} else {
			dirs = append(dirs, absentIn(dir, seen)...)
		}
	}
	return dirs
}

// isUnfilled reports whether a directory is empty, but for what a failed checkout or a file browser leaves.
// A directory with other files may have replaced a submodule that .gitmodules still lists.
func isUnfilled(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false
	}
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return IsGit(e.Name()) }) {
		return len(entries) == 1
	}
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") })
}

// CheckoutOf returns the top of the Git checkout that an absolute directory is in, or "".
func CheckoutOf(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// LacksSubmodule reports whether any submodule below an absolute directory, at any depth, is not checked out.
func LacksSubmodule(dir string) bool { return len(absentSubmodules(dir)) > 0 }

// checkFilled returns an error if dir is in a submodule that is not checked out.
func (d *Disk) checkFilled(dir string) error {
	for _, submodule := range d.absent {
		if submodule == "." {
			return NotCheckedOut(filepath.Base(d.dir))
		}
		if Within(submodule, dir) {
			return NotCheckedOut(submodule)
		}
	}
	return nil
}

// WhyMissing returns an error if a path of this machine, which does not exist, is in a submodule that is not checked out.
func WhyMissing(name string) error {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil
	}
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		existing, err := filepath.EvalSymlinks(name)
		if err != nil {
			continue
		}
		parent := filepath.Dir(existing)
		if !slices.Contains(absentSubmodules(parent), filepath.Base(existing)) {
			return nil
		}
		submodule, _ := filepath.Rel(CheckoutOf(parent), existing) // Both paths are absolute.
		return NotCheckedOut(submodule)
	}
	return nil
}
