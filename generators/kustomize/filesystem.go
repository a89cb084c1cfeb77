package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway/slipway/generators/kustomize/shortcut"
	"github.com/slipway/slipway/internal/repo"
)

// mount is where Kustomize sees the repository. It is not "/", where a path
// that climbs too far would silently stay.
const mount = "/slipway-repository"

func mounted(name string) string { return path.Join(mount, name) }

// fileSystem is all that one run of Kustomize can reach: the repository and
// the remote bases that it names, to read.
type fileSystem struct {
	*build
	// volumes starts with the repository.
	volumes []*volume
	// namespaces holds, for each base yet to be read, its overlays' namespaces.
	namespaces map[string][]string
	// refusal is the first thing denied, which ends the build.
	refusal error
	// standIns is keyed by the base names of files in memory, which virtualCount keeps apart.
	standIns     map[string]standIn
	virtualCount int
	// building holds the directories of generators that are being built.
	building []string
	// buildMetadata and keepsOrder are what the top kustomization asks for.
	buildMetadata []string
	keepsOrder    bool
	// sources names the file of each object that was built.
	sources map[*resource.Resource]string

	// schemas holds the CRD schemas that Kustomize does not see. It is nil in a plain build.
	schemas  *shortcut.Schemas
	batching batching
	// objectsRead is roughly how many objects Kustomize has read so far.
	objectsRead int
}

// volume is one tree in the file system.
type volume struct {
	*fileSystem
	files *repo.FS
	mount string
	// label starts the names of its files in messages.
	label string
	// origin has the repository and ref of a remote base.
	origin resource.Origin
	// kustomizations maps what a kustomization file's name resolves to, to that name.
	kustomizations map[string]string
	interpreted    map[string]bool
	envFiles       map[string]bool
	// resources are the files of objects, in order and as a set.
	resources  []string
	isResource map[string]bool
	// virtual holds files that exist only in memory.
	virtual map[string][]byte
}

func newFileSystem(b *build) *fileSystem {
	f := &fileSystem{build: b, namespaces: map[string][]string{}, standIns: map[string]standIn{}, sources: map[*resource.Resource]string{}}
	f.addVolume(b.in.Repo, mount, "")
	return f
}

func (f *fileSystem) addVolume(files *repo.FS, mount, label string) *volume {
	v := &volume{
		fileSystem: f, files: files, mount: mount, label: label,
		kustomizations: map[string]string{}, interpreted: map[string]bool{}, envFiles: map[string]bool{}, isResource: map[string]bool{},
		virtual: map[string][]byte{},
	}
	f.volumes = append(f.volumes, v)
	return v
}

func (v *volume) abs(name string) string { return path.Join(v.mount, name) }

func (f *fileSystem) refuse(err error) error {
	if f.refusal == nil {
		f.refusal = err
	}
	return err
}

func (v *volume) fail(err error) error { return v.refuse(fmt.Errorf("%s%w", v.label, err)) }

func (f *fileSystem) resolve(abs string) (v *volume, name string, kind repo.Kind, err error) {
	abs = path.Clean(abs)
	i := slices.IndexFunc(f.volumes, func(v *volume) bool { return repo.Within(v.mount, abs) })
	if i < 0 {
		return nil, "", repo.Missing, f.refuse(fmt.Errorf("%s: a path to %s %w", f.top, path.Base(abs), repo.ErrOutside))
	}
	v = f.volumes[i]
	name = repo.Join(".", abs[len(v.mount):]+"/")
	if _, ok := v.virtual[name]; ok {
		return v, name, repo.File, nil
	}
	if _, ok := v.virtual[path.Join(name, konfig.DefaultKustomizationFileName())]; ok {
		return v, name, repo.Dir, nil
	}
	resolved, info, err := v.files.Resolve(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", repo.Missing, v.fail(err)
	}
	// Kustomize resolves a link before it reads, and the target may have any name.
	if err == nil && isKustomizationName(name) {
		v.kustomizations[resolved] = name
	}
	return v, resolved, info.Kind, err
}

func isKustomizationName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// CleanedAbs implements filesys.FileSystem.
func (f *fileSystem) CleanedAbs(abs string) (filesys.ConfirmedDir, string, error) {
	v, name, kind, err := f.resolve(abs)
	if err != nil {
		return "", "", err
	}
	if kind == repo.Dir {
		return filesys.ConfirmedDir(v.abs(name)), "", nil
	}
	return filesys.ConfirmedDir(v.abs(path.Dir(name))), path.Base(name), nil
}

// ReadFile implements filesys.FileSystem.
func (f *fileSystem) ReadFile(abs string) ([]byte, error) {
	v, name, kind, err := f.resolve(abs)
	if err != nil {
		return nil, err
	}
	if kind == repo.Dir {
		return nil, errors.New(name + ": is a directory")
	}
	data, err := v.read(name)
	if err != nil {
		return nil, v.fail(err)
	}
	if !v.isResource[name] {
		return data, nil
	}
	return f.withShortcuts(data)
}

func (v *volume) read(name string) ([]byte, error) {
	if data, ok := v.virtual[name]; ok {
		return data, nil
	}
	if known, ok := v.kustomizations[name]; ok {
		return v.kustomization(known)
	}
	data, err := v.files.ReadFile(name)
	if err != nil || !v.interpreted[name] {
		return data, err
	}
	return v.prepare(name, data)
}

// IsDir implements filesys.FileSystem.
func (f *fileSystem) IsDir(abs string) bool {
	_, _, kind, _ := f.resolve(abs)
	return kind == repo.Dir
}

// Exists implements filesys.FileSystem.
func (f *fileSystem) Exists(abs string) bool {
	_, _, _, err := f.resolve(abs)
	return err == nil
}

// A build with only the built-in plugins needs none of the rest.

func (*fileSystem) Create(string) (filesys.File, error)  { return nil, errors.ErrUnsupported }
func (*fileSystem) Open(string) (filesys.File, error)    { return nil, errors.ErrUnsupported }
func (*fileSystem) Mkdir(string) error                   { return errors.ErrUnsupported }
func (*fileSystem) MkdirAll(string) error                { return errors.ErrUnsupported }
func (*fileSystem) RemoveAll(string) error               { return errors.ErrUnsupported }
func (*fileSystem) WriteFile(string, []byte) error       { return errors.ErrUnsupported }
func (*fileSystem) ReadDir(string) ([]string, error)     { return nil, errors.ErrUnsupported }
func (*fileSystem) Glob(string) ([]string, error)        { return nil, errors.ErrUnsupported }
func (*fileSystem) Walk(string, filepath.WalkFunc) error { return errors.ErrUnsupported }
