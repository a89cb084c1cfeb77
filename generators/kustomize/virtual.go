package kustomize

import (
	"fmt"
	"path"
	"regexp"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
)

// virtualName matches the names of the files and directories that exist only in memory.
var virtualName = regexp.MustCompile(`slipway-\d+(\.yaml)?`)

// standIn says what a file in memory stands for.
type standIn struct {
	// source names it in messages.
	source string
	// origin is what Kustomize would record for its objects. Unless it has a
	// Repo, its paths start at the kustomization's directory.
	origin resource.Origin
}

func (f *fileSystem) newVirtualName() string {
	f.virtualCount++
	return fmt.Sprintf("slipway-%d", f.virtualCount)
}

// addVirtual makes a file in dir that exists only in memory, and returns its name.
func (v *volume) addVirtual(dir string, data []byte) string {
	name := v.newVirtualName() + ".yaml"
	v.virtual[path.Join(dir, name)] = data
	return name
}

// addStandIn is addVirtual for objects that come from elsewhere.
func (v *volume) addStandIn(dir string, data []byte, of standIn) string {
	name := v.addVirtual(dir, data)
	v.standIns[name], v.isResource[path.Join(dir, name)] = of, true
	v.resources = append(v.resources, path.Join(dir, name))
	return name
}

// addKustomization makes dir a directory in memory that holds k.
func (v *volume) addKustomization(dir string, k types.Kustomization) error {
	data, err := Encode(k)
	v.virtual[path.Join(dir, konfig.DefaultKustomizationFileName())] = data
	return err
}

// annotator returns a transformer that annotates each object. Unlike
// commonAnnotations, it leaves templates alone.
func annotator(key, value string) string {
	return fmt.Sprintf(`apiVersion: builtin
kind: AnnotationsTransformer
metadata: {name: slipway}
annotations: {%q: %q}
fieldSpecs: [{path: metadata/annotations, create: true}]
`, key, value)
}
