package kustomize

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// mount is where Kustomize sees the repository. It is not "/", where a path
// that climbs too far would silently stay.
const mount = "/slipway-repository"

func mounted(name string) string { return path.Join(mount, name) }

// fileSystem is all that one run of Kustomize can reach: the repository, to
// read, and no network.
type fileSystem struct {
	*build
	// kustomizations maps what a kustomization file's name resolves to, to that name.
	kustomizations map[string]string
	interpreted    map[string]bool
	resources      []string
	// refusal is the first thing denied, which ends the build.
	refusal error
}

func newFileSystem(b *build) *fileSystem {
	return &fileSystem{build: b, kustomizations: map[string]string{}, interpreted: map[string]bool{}}
}

func (f *fileSystem) refuse(err error) error {
	if f.refusal == nil {
		f.refusal = err
	}
	return err
}

// RoundTrip implements http.RoundTripper.
func (f *fileSystem) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, f.refuse(&repo.PathError{Path: f.top, Err: generators.RemoteError(r.URL.String())})
}

func (f *fileSystem) resolve(abs string) (string, repo.Kind, error) {
	abs = path.Clean(abs)
	if !repo.Within(mount, abs) {
		return "", repo.Missing, f.refuse(errors.New(f.top + ": a path to " + path.Base(abs) + " " + repo.ErrOutside.Error()))
	}
	name := repo.Join(".", abs[len(mount):]+"/")
	if f.chartOutput != nil && name == path.Join(f.in.Dir, chartOutputFile) {
		return name, repo.File, nil
	}
	resolved, info, err := f.in.Repo.Resolve(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", repo.Missing, f.refuse(err)
	}
	// Kustomize resolves a link before it reads, and the target may have any name.
	if err == nil && slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
		f.kustomizations[resolved] = name
	}
	return resolved, info.Kind, err
}

// CleanedAbs implements filesys.FileSystem.
func (f *fileSystem) CleanedAbs(abs string) (filesys.ConfirmedDir, string, error) {
	name, kind, err := f.resolve(abs)
	if err != nil {
		return "", "", err
	}
	if kind == repo.Dir {
		return filesys.ConfirmedDir(mounted(name)), "", nil
	}
	return filesys.ConfirmedDir(mounted(path.Dir(name))), path.Base(name), nil
}

// ReadFile implements filesys.FileSystem.
func (f *fileSystem) ReadFile(abs string) ([]byte, error) {
	name, kind, err := f.resolve(abs)
	switch {
	case err != nil:
		return nil, err
	case kind == repo.Dir:
		return nil, errors.New(name + ": is a directory")
	case f.chartOutput != nil && name == path.Join(f.in.Dir, chartOutputFile):
		return f.chartOutput, nil
	}
	data, err := f.read(name)
	if err != nil {
		return nil, f.refuse(err)
	}
	return data, nil
}

func (f *fileSystem) read(name string) ([]byte, error) {
	if known, ok := f.kustomizations[name]; ok {
		return f.kustomization(known)
	}
	data, err := f.in.Repo.ReadFile(name)
	if err != nil || !f.interpreted[name] {
		return data, err
	}
	data = manifest.Clean(data)
	if err := manifest.Screen(name, data); err != nil {
		return nil, err
	}
	return separated(name, data)
}

// separated puts "---" between all documents. Kustomize would take only the
// first of several JSON values, or of documents with "..." between them.
func separated(name string, text []byte) ([]byte, error) {
	isFlow := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	if !manifest.HasExtension(name) || !isFlow && !bytes.Contains(text, []byte("\n...")) {
		return text, nil
	}
	docs, err := manifest.Parser{RepeatedKey: func(string) {}}.Documents(name, text)
	if err != nil || len(docs) < 2 || bytes.Contains(text, []byte("\n---")) {
		return text, err
	}
	var stream []byte
	for _, doc := range docs {
		stream = manifest.AppendYAML(append(stream, "---\n"...), doc)
	}
	return stream, nil
}

// IsDir implements filesys.FileSystem.
func (f *fileSystem) IsDir(abs string) bool {
	_, kind, _ := f.resolve(abs)
	return kind == repo.Dir
}

// Exists implements filesys.FileSystem.
func (f *fileSystem) Exists(abs string) bool {
	_, _, err := f.resolve(abs)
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
