package plugin

import (
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// Result is a complete, checked set of manifests.
type Result struct {
	Manifests []Manifest
	// Generator is the one that made them.
	Generator string
	Warnings  []string
	// Volatile lists why the same input could give another result.
	Volatile []string
	// Reused is true if the work was done earlier.
	Reused bool
}

// Manifest is one Kubernetes object, as JSON, with the file that it came from.
type Manifest = render.Manifest

// Format is a way of printing a Result.
type Format string

// The formats.
const (
	YAML Format = "yaml" // a stream of documents
	List Format = "list" // one List, in YAML
	JSON Format = "json" // one List, in JSON
)

// Objects parses the manifests.
func (r *Result) Objects() ([]manifest.Object, error) { return render.Objects(r.Manifests) }

// Encode returns the manifests as text.
func (r *Result) Encode(format Format) ([]byte, error) {
	return render.Print(r.Manifests, string(format))
}
