package repo

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Disk is a Tree in a directory.
type Disk struct {
	root directory
	dir  string
	// absent lists the submodules that are not checked out.
	absent []string
}

// directory is the part of os.Root that a Disk uses.
type directory interface {
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	ReadFile(name string) ([]byte, error)
	FS() fs.FS
	Close() error
}

// Machine returns the whole file system, for the tools inside a build. Unlike
// OpenDisk("/") it opens no directory on the way, which a sandbox would refuse.
func Machine() *Disk { return &Disk{root: machine{}, dir: "/"} }

type machine struct{}

func (machine) Lstat(name string) (fs.FileInfo, error) { return os.Lstat("/" + name) }
func (machine) Readlink(name string) (string, error)   { return os.Readlink("/" + name) }
func (machine) ReadFile(name string) ([]byte, error)   { return os.ReadFile("/" + name) }
func (machine) FS() fs.FS                              { return os.DirFS("/") }
func (machine) Close() error                           { return nil }

// OpenDisk opens dir as a Tree. Close it after use.
func OpenDisk(dir string) (*Disk, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil, cmp.Or(WhyMissing(absolute), err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Disk{root: root, dir: dir, absent: absentSubmodules(dir)}, nil
}

// Dir returns the directory's absolute path, with no link in it.
func (d *Disk) Dir() string { return d.dir }

// Close releases the directory.
func (d *Disk) Close() error { return d.root.Close() }

// Lstat implements Tree.
func (d *Disk) Lstat(name string) (Info, error) {
	if err := d.checkFilled(filepath.Dir(name)); err != nil {
		return Info{}, err
	}
	stat, err := d.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return Info{}, nil
	}
	if err != nil {
		return Info{}, Cause(err)
	}
	info := Info{Kind: kindOf(stat.Mode())}
	info.Executable = info.Kind == File && stat.Mode()&0o100 != 0
	if info.Kind == Link {
		info.Target, err = d.readlink(name)
	}
	return info, Cause(err)
}

// readlink makes an absolute target relative, because plugin servers before
// Argo CD 3.2 unpack every link as an absolute one.
func (d *Disk) readlink(name string) (string, error) {
	target, err := d.root.Readlink(name)
	if err != nil || !filepath.IsAbs(target) {
		return target, err
	}
	return filepath.Rel(filepath.Dir(filepath.Join(d.dir, name)), target)
}

// ReadFile implements Tree.
func (d *Disk) ReadFile(name string) ([]byte, error) {
	data, err := d.root.ReadFile(name)
	return data, Cause(err)
}

// WriteFile writes a file, and makes its directory. It is for a scratch copy, never for a checkout.
func (d *Disk) WriteFile(name string, data []byte) error {
	root, ok := d.root.(*os.Root)
	if !ok {
		return errors.ErrUnsupported
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, data, 0o644)
}

// ReadDir implements Tree.
func (d *Disk) ReadDir(name string) ([]Entry, error) {
	if err := d.checkFilled(name); err != nil {
		return nil, err
	}
	found, err := fs.ReadDir(d.root.FS(), name)
	if err != nil {
		return nil, Cause(err)
	}
	entries := make([]Entry, 0, len(found))
	for _, e := range found {
		if kind := kindOf(e.Type()); kind != Missing && !IsGit(e.Name()) {
			entries = append(entries, Entry{e.Name(), kind})
		}
	}
	return entries, nil
}

func kindOf(mode fs.FileMode) Kind {
	switch mode.Type() {
	case 0:
		return File
	case fs.ModeDir:
		return Dir
	case fs.ModeSymlink:
		return Link
	}
	return Missing
}

// Cause drops the path from an error, as it says where the tree is kept.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
