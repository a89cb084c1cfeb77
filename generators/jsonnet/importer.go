package jsonnet

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// tkImport is the name of the one library that Tanka has built in.
const tkImport = "tk"

var tkLibrary = gojsonnet.MakeContents(`{ env: std.extVar('` + environmentKey + `') }`)

// importer serves one evaluation from the repository.
type importer struct {
	// files holds the repository, with the packages of vendor and the charts that can be fetched.
	files  *repo.FS
	vendor *vendorTree
	layout layout
	parser manifest.Parser
	// missed is set once an import was found nowhere.
	missed bool
	// failure is the last import's error, of which go-jsonnet keeps only the text.
	failure error
	// read is needed for more than speed: go-jsonnet panics unless a name
	// gives the very same Contents each time.
	read map[string]gojsonnet.Contents
}

func (i *importer) Import(from, wanted string) (contents gojsonnet.Contents, name string, err error) {
	contents, name, err = i.find(from, wanted)
	i.failure = err
	return contents, name, err
}

func (i *importer) find(from, wanted string) (gojsonnet.Contents, string, error) {
	if wanted == tkImport && i.layout.tanka {
		return tkLibrary, "<tk>", nil
	}
	var outside error
	for place, dir := range append([]string{path.Dir(from)}, i.layout.search...) {
		name := repo.Join(dir, wanted)
		if contents, ok := i.read[name]; ok {
			return contents, name, nil
		}
		kind, err := i.files.Kind(name)
		if errors.Is(err, repo.ErrOutside) {
			outside = cmp.Or(outside, err) // A deeper directory may still hold it.
			continue
		}
		if problem, ok := errors.AsType[bundleError](err); ok {
			return gojsonnet.Contents{}, "", problem
		}
		if err == nil && kind != repo.File {
			continue
		}
		if err == nil && place > 0 && slices.Contains(i.layout.shadowed, dir) {
			return gojsonnet.Contents{}, "", fmt.Errorf("%s: the lib/ of a %s above would come before it, and the directory above %s %w; or add %s to jsonnet.libs",
				name, ProjectFile, i.vendor.committed.Sent(), repo.ErrNotSent, path.Base(dir))
		}
		data, err := i.files.ReadFile(name)
		if err == nil {
			data, err = CleanSource(i.parser, name, data)
		}
		if err != nil {
			return gojsonnet.Contents{}, "", err
		}
		i.read[name] = gojsonnet.MakeContentsRaw(data)
		return i.read[name], name, nil
	}
	if wanted == tkImport {
		return tkLibrary, "<tk>", nil
	}
	i.missed = true
	if outside != nil {
		return gojsonnet.Contents{}, "", outside
	}
	if err := i.vendor.bundle().problem; err != nil {
		return gojsonnet.Contents{}, "", fmt.Errorf("cannot find import %q: %w", wanted, err)
	}
	return gojsonnet.Contents{}, "", cause.Reword(fs.ErrNotExist, fmt.Sprintf("cannot find import %q; commit it, or add its directory to jsonnet.libs", wanted))
}

// CleanSource cleans code and structured data. Other imports keep their bytes.
func CleanSource(parser manifest.Parser, name string, data []byte) ([]byte, error) {
	if ext := path.Ext(name); ext != ".jsonnet" && ext != ".libsonnet" && !manifest.HasExtension(name) {
		return data, nil
	}
	return parser.Text(name, data)
}
