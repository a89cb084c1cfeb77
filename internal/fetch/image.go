package fetch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/distribution/reference"
	"oras.land/oras-go/v2/registry/remote"
)

// image resolves a container image's tag to its digest.
func (f *Fetcher) image(ctx context.Context, ref Ref) (note, error) {
	repository, tag, err := locateImage(ref.URL)
	if err != nil {
		return note{}, err
	}
	return f.withRegistry(ctx, Ref{Kind: Image, URL: "oci://" + repository, Version: tag}, func(r *remote.Repository) (note, error) {
		descriptor, err := r.Resolve(ctx, tag)
		if err != nil {
			return note{}, err
		}
		n, err := f.writeBytes(nil)
		n.Resolved = descriptor.Digest.String()
		return n, err
	})
}

// locateImage fills in the registry and the tag that an image leaves out, as a container runtime does.
func locateImage(image string) (repository, tag string, err error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return "", "", fmt.Errorf("is not the name of an image: %w", err)
	}
	tagged, ok := named.(reference.Tagged)
	if !ok {
		return "", "", errors.New("has a digest already")
	}
	// The library renames this host to docker.io, but the operator's policy and credentials name the host as it is written.
	const hubIndex = "index.docker.io/"
	if strings.HasPrefix(image, hubIndex) {
		return hubIndex + reference.Path(named), tagged.Tag(), nil
	}
	return named.Name(), tagged.Tag(), nil
}
