package generators

import (
	"bytes"
	"errors"
	"path"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// SettingsFile is the name of an app's settings, which is never a manifest.
const SettingsFile = "slipway.yaml"

// IsSettings reports whether name is a settings file.
func IsSettings(name string) bool { return path.Base(name) == SettingsFile }

// IsManifestName reports whether a file of this name is read for objects.
func IsManifestName(name string) bool {
	return (manifest.HasExtension(name) || path.Ext(name) == ".jsonnet") && !IsSettings(name)
}

// Skipped reports whether a file holds Argo CD's skip marker, anywhere.
func Skipped(data []byte) bool {
	return bytes.Contains(manifest.Clean(data), []byte("+argocd:skip-file-rendering"))
}

// Found returns the objects of a file that was found in a directory. It has none
// if it holds other data, or asks to be skipped.
func (in *Input) Found(name string, data []byte) ([]manifest.Object, error) {
	if Skipped(data) || IsSettings(name) {
		return nil, nil
	}
	objects, err := in.Parser.ParseFound(name, data)
	if errors.Is(err, manifest.ErrMiscased) {
		in.Warnf("%v; it is skipped", err)
	}
	if errors.Is(err, manifest.ErrNotManifests) {
		return nil, nil
	}
	return objects, err
}

// ManifestFiles lists the files in the app's own directory that give objects or
// an error when read as manifests, but for those to skip.
func (in *Input) ManifestFiles(skip func(name string) bool) (found []string, err error) {
	entries, err := in.Repo.ReadDir(in.Dir)
	for _, e := range entries {
		name := path.Join(in.Dir, e.Name)
		if e.Kind == repo.Dir || !IsManifestName(name) || in.IsNamed(name) || skip(name) {
			continue
		}
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return nil, err
		}
		if path.Ext(name) == ".jsonnet" {
			found = append(found, name)
			continue
		}
		objects, err := in.Found(name, data)
		if errors.Is(err, manifest.ErrNUL) {
			return nil, err // There is no telling whether the file is a manifest.
		}
		if err != nil || len(objects) > 0 {
			found = append(found, name)
		}
	}
	return found, err
}

// Printed parses what another tool has printed. As in Argo CD, the last of two equal keys or objects wins.
func (in *Input) Printed(source string, text []byte) ([]manifest.Object, error) {
	objects, err := in.Parser.Lenient(in.Warn).Parse(source, text)
	for i := range objects {
		objects[i].Lenient = true
	}
	return objects, err
}
