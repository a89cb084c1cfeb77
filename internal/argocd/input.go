package argocd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/slipway/slipway/internal/manifest"
)

// maxInput bounds a file of Applications, clusters or settings. It is parsed outside the workers, where no limit on memory applies.
const maxInput = 32 << 20

// CheckSize refuses a file that is too large to parse outside a worker.
func CheckSize(name string, data []byte) error {
	if len(data) > maxInput {
		return fmt.Errorf("%s: is over the limit of 32Mi for a file of Applications or settings; split it", name)
	}
	return nil
}

// ReadInput reads all of r, unless CheckSize refuses it.
func ReadInput(r io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInput+1))
	if err != nil {
		return nil, err
	}
	return data, CheckSize(name, data)
}

// ReadObjects reads a file, or the manifests directly in a directory, such as a mounted ConfigMap.
func ReadObjects(top string) ([]manifest.Object, error) {
	names := []string{top}
	if entries, err := os.ReadDir(top); err == nil {
		names = nil
		for _, e := range entries {
			if !e.IsDir() && manifest.HasExtension(e.Name()) {
				names = append(names, filepath.Join(top, e.Name()))
			}
		}
	}
	return ObjectsIn(names, readInputFile)
}

func readInputFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadInput(file, name)
}

// ObjectsIn returns the objects in the named files. It skips a file that holds something other than manifests.
func ObjectsIn(names []string, readFile func(name string) ([]byte, error)) (objects []manifest.Object, err error) {
	for _, name := range names {
		data, err := readFile(name)
		if err == nil {
			err = CheckSize(name, data)
		}
		if err != nil {
			return nil, err
		}
		more, err := manifest.Parser{}.Lenient(nil).ParseFound(name, data)
		if err != nil && !errors.Is(err, manifest.ErrNotManifests) {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}
