package jsonnet

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// importer serves one evaluation from the repository.
type importer struct {
	files  *repo.FS
	search []string
	// read is needed for more than speed: go-jsonnet panics unless a name
	// gives the very same Contents each time.
	read map[string]gojsonnet.Contents
}

func (i *importer) Import(from, wanted string) (gojsonnet.Contents, string, error) {
	var outside error
	for _, dir := range append([]string{path.Dir(from)}, i.search...) {
		name := repo.Join(dir, wanted)
		if contents, ok := i.read[name]; ok {
			return contents, name, nil
		}
		kind, err := i.files.Kind(name)
		if errors.Is(err, repo.ErrOutside) {
			outside = cmp.Or(outside, err) // A deeper directory may still hold it.
			continue
		}
		if err == nil && kind != repo.File {
			continue
		}
		data, err := i.files.ReadFile(name)
		if err == nil {
			data, err = CleanSource(name, data)
		}
		if err != nil {
			return gojsonnet.Contents{}, "", err
		}
		i.read[name] = gojsonnet.MakeContentsRaw(data)
		return i.read[name], name, nil
	}
	if outside != nil {
		return gojsonnet.Contents{}, "", outside
	}
	return gojsonnet.Contents{}, "", fmt.Errorf("cannot find import %q; commit it, or add its directory to jsonnet.libs", wanted)
}

// CleanSource cleans code and structured data. Other imports keep their bytes.
func CleanSource(name string, data []byte) ([]byte, error) {
	if ext := path.Ext(name); ext != ".jsonnet" && ext != ".libsonnet" && !manifest.HasExtension(name) {
		return data, nil
	}
	data = manifest.Clean(data)
	return data, manifest.Screen(name, data)
}
