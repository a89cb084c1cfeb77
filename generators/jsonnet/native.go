package jsonnet

import (
	"fmt"
	"slices"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/internal/manifest"
)

// native evaluates as Argo CD does without a plugin: with no lib/ or vendor/,
// no native functions, and an output of one object or a flat array.
func (e *evaluation) native() (objects []manifest.Object, err error) {
	libs := e.plain.search[:len(e.Libs)]
	committed := &vendorTree{files: e.in.Repo, bundle: func() bundle { return bundle{} }}
	imports := &importer{vendor: committed, layout: layout{search: slices.Concat(libs, []string{e.in.Dir})}, read: map[string]gojsonnet.Contents{}}
	output, err := e.newMachine(imports).run("")
	items, isArray := output.([]manifest.Value)
	if !isArray {
		items = []manifest.Value{output}
	}
	for i := 0; err == nil && i < len(items); i++ {
		if items[i] != nil {
			objects, err = manifest.AppendObjects(objects, e.entry, fmt.Sprintf("item %d of the output", i+1), items[i])
		}
	}
	return objects, err
}
