package flux

import (
	"cmp"
	"context"
	"fmt"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

type ociSpec struct {
	Ignore string `json:"ignore"`
	URL    string `json:"url"`
	Ref    struct {
		Digest       string `json:"digest"`
		SemVer       string `json:"semver"`
		SemVerFilter string `json:"semverFilter"`
		Tag          string `json:"tag"`
	} `json:"ref"`
	LayerSelector struct {
		MediaType string `json:"mediaType"`
		Operation string `json:"operation"`
	} `json:"layerSelector"`
	Insecure bool         `json:"insecure"`
	Verify   manifest.Map `json:"verify"`
}

// layer returns what an OCIRepository points at.
func (e *expansion) layer(ctx context.Context, o manifest.Object) (ref fetch.Ref, spec ociSpec, err error) {
	spec, err = decodeSpec[ociSpec](o, inertInSource)
	if err != nil {
		return ref, spec, err
	}
	if spec.Verify != nil {
		return ref, spec, errVerify
	}
	if op := spec.LayerSelector.Operation; op != "" && op != "extract" && op != "copy" {
		return ref, spec, fmt.Errorf("spec.layerSelector.operation is %q; it must be extract or copy", op)
	}
	ref = fetch.Ref{
		Kind: fetch.Artifact, URL: spec.URL, Version: cmp.Or(spec.Ref.Digest, spec.Ref.Tag, "latest"),
		MediaType: spec.LayerSelector.MediaType, PlainHTTP: spec.Insecure,
	}
	if spec.Ref.Digest == "" && spec.Ref.SemVer != "" {
		tags := fetch.Ref{Kind: fetch.ArtifactTags, URL: spec.URL, PlainHTTP: spec.Insecure}
		ref.Version, err = e.newest(ctx, tags, spec.Ref.SemVer, spec.Ref.SemVerFilter, ref.MediaType == fetch.ChartMediaType)
	}
	return ref, spec, err
}

func (e *expansion) oci(ctx context.Context, o manifest.Object) (artifact, error) {
	ref, spec, err := e.layer(ctx, o)
	if err != nil {
		return artifact{}, err
	}
	if spec.LayerSelector.Operation == "copy" {
		spec.Ignore = "!*" // Flux keeps such a layer whole.
	}
	return e.unpack(ctx, ref, sourceRules{Ignore: spec.Ignore})
}
