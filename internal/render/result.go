package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Result is a plugin.Result, with what only slipway's own commands ask for.
type Result struct {
	Manifests          []Manifest
	Generator          string
	Warnings, Volatile []string
	Reused             bool
	// Stored is true if the render cache has the result, and FromRedis if the result has just come from Redis.
	Stored, FromRedis bool
	// Decrypted is true if the manifests may hold values that were encrypted, or that came from a cluster.
	Decrypted bool
	// Needs lists the Kustomize options that Argo CD must allow in order to render this app natively.
	Needs []string

	// The remaining fields are set only in a dry run.

	Secrets     SecretUse
	Variation   Variation
	Inputs      *Inputs
	Explanation *Explanation
}

// UsedHelm reports whether a native source rendered a chart, directly or through Kustomize.
func (r *Result) UsedHelm() bool {
	return r.Generator == "helm" || slices.Contains(r.Needs, "--enable-helm")
}

// Size returns the bytes of all the manifests.
func (r *Result) Size() (size int64) {
	for _, m := range r.Manifests {
		size += int64(len(m.JSON))
	}
	return size
}

// Manifest is one Kubernetes object.
type Manifest struct {
	// Source is the file it came from, relative to the repository.
	Source string
	// JSON is the object, compact and with sorted keys.
	JSON string
}

// encodeBuffers spares each large object the growing of a buffer, which allocates five times the object's size.
var encodeBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns an object as a Manifest.
func Encode(o manifest.Object) Manifest {
	buffer := encodeBuffers.Get().(*[]byte)
	defer encodeBuffers.Put(buffer)
	*buffer = manifest.AppendJSON((*buffer)[:0], o.Data)
	return Manifest{o.Source, string(*buffer)}
}

// EncodeAll is the reverse of Objects.
func EncodeAll(objects []manifest.Object) (manifests []Manifest) {
	for _, o := range objects {
		manifests = append(manifests, Encode(o))
	}
	return manifests
}

// Objects parses manifests.
func Objects(manifests []Manifest) ([]manifest.Object, error) {
	return generators.Collect(manifests, func(m Manifest) ([]manifest.Object, error) {
		v, err := manifest.FromJSON(m.JSON)
		data, _ := v.(manifest.Map)
		return []manifest.Object{{Data: data, Source: m.Source}}, err
	})
}

// Print returns manifests as a "yaml" stream, or as one List in YAML ("list") or in "json".
func Print(manifests []Manifest, format string) ([]byte, error) {
	objects, err := Objects(manifests)
	if err != nil {
		return nil, err
	}
	items := make([]manifest.Value, len(objects))
	for i, o := range objects {
		items[i] = o.Data
	}
	list := manifest.Map{"apiVersion": "v1", "kind": "List", "items": items}
	switch format {
	case "yaml":
		return manifest.Stream(objects), nil
	case "list":
		return manifest.AppendYAML(nil, list), nil
	case "json":
		var out bytes.Buffer
		err := json.Indent(&out, append(manifest.AppendJSON(nil, list), '\n'), "", "  ")
		return out.Bytes(), err
	}
	return nil, fmt.Errorf("unknown format %q", format)
}
