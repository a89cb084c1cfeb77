package lookup

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// Files holds objects from the repository. An object that names no namespace is in every namespace.
type Files struct{ objects []manifest.Object }

// NewFiles takes objects as they would be applied, and holds them as a cluster would return them.
func NewFiles(objects []manifest.Object) (files Files, err error) {
	if err := manifest.Validate(objects); err != nil {
		return files, err
	}
	sources := map[manifest.Identity]string{}
	for _, o := range objects {
		id := o.Identity("")
		if other, repeated := sources[id]; repeated {
			return files, fmt.Errorf("%s: %s is also in %s; keep one", o.Source, o, other)
		}
		sources[id] = o.Source
		if id.Group == "" && id.Kind == "Secret" {
			o.Data = asStored(o.Data)
		}
		files.objects = append(files.objects, o)
	}
	// An object that names the namespace comes before one that names none, and so wins.
	slices.SortStableFunc(files.objects, func(a, b manifest.Object) int { return cmp.Compare(b.Namespace(), a.Namespace()) })
	return files, nil
}

// asStored moves a Secret's stringData into its data, which is all that charts read.
func asStored(secret manifest.Map) manifest.Map {
	patch := manifest.Map{"stringData": nil, "type": cmp.Or(manifest.Text(secret, "type"), "Opaque")}
	for key, value := range manifest.Fields(secret, "stringData") {
		manifest.Ensure(patch, "data")[key] = base64.StdEncoding.EncodeToString([]byte(manifest.Text(value)))
	}
	return manifest.Fields(manifest.MergePatch(secret, patch))
}

func (files Files) matching(q Query) (found []manifest.Object, err error) {
	asked := manifest.Object{Data: manifest.Map{"apiVersion": q.APIVersion, "kind": q.Kind}}.Identity(q.Namespace)
	for _, o := range files.objects {
		id := o.Identity(asked.Namespace)
		isListedAnywhere := q.Name == "" && asked.Namespace == ""
		if id.Group != asked.Group || id.Kind != asked.Kind || q.Name != "" && id.Name != q.Name {
			continue
		}
		if id.Namespace != asked.Namespace && !isListedAnywhere {
			continue
		}
		// A cluster would convert the object, and an empty answer could rotate a password.
		if version := o.Text("apiVersion"); version != q.APIVersion {
			return nil, fmt.Errorf("%s: %s has apiVersion %s, and the chart asks for %s", o.Source, o, version, q.APIVersion)
		}
		if id.Namespace != "" {
			o.Data = manifest.Fields(manifest.MergePatch(o.Data, manifest.Map{"metadata": manifest.Map{"namespace": id.Namespace}}))
		}
		found = append(found, o)
	}
	return found, nil
}
