package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/sandbox"
)

// maxManifest is the size that registries themselves allow.
const maxManifest = 4 << 20

// withRegistry does work on ref's repository, with retries and our own errors.
func (f *Fetcher) withRegistry(ctx context.Context, ref Ref, work func(*remote.Repository) (note, error)) (note, error) {
	at, err := giturl.Parse(ref.URL)
	if err != nil || at.Scheme != "oci" {
		return note{}, giturl.ErrInvalid
	}
	c, err := f.credential(ctx, at)
	if err != nil {
		return note{}, err
	}
	return f.withRenewal(ctx, c, func(c Credential) (note, error) { return f.withRegistryAs(ctx, ref, at, c, work) })
}

func (f *Fetcher) withRegistryAs(
	ctx context.Context, ref Ref, at giturl.Address, c Credential, work func(*remote.Repository) (note, error),
) (note, error) {
	repository, err := remote.NewRepository(strings.TrimRight(strings.TrimPrefix(WithoutLogin(ref.URL), "oci://"), "/"))
	if err != nil || repository.Reference.Reference != "" {
		return note{}, errors.New("is not oci://host/repository, with no tag")
	}
	// An app may not have the operator's credential sent in the clear.
	repository.PlainHTTP = c.PlainHTTP || ref.PlainHTTP && (c.header() == "" || !f.Access.Enforced)
	repository.Client = &auth.Client{Client: f.client(at, c), Cache: auth.NewCache(), Credential: f.registryLogin(repository.Reference, c)}
	f.progress("%s", ref)
	return retry(ctx, f, func() (note, error) {
		n, err := work(repository)
		// A registry on this machine seldom has TLS, as Docker too assumes.
		if addr, _ := netip.ParseAddr(at.Host); errors.Is(err, http.ErrSchemeMismatch) && (addr.IsLoopback() || at.Host == "localhost") {
			repository.PlainHTTP = true
			n, err = work(repository)
		}
		switch response, _ := errors.AsType[*errcode.ErrorResponse](err); {
		case response != nil:
			err = f.statusError(at.Host, c, response.StatusCode)
		case errors.Is(err, auth.ErrBasicCredentialNotFound):
			err = f.loginError(at.Host, c, http.StatusUnauthorized)
		case errors.Is(err, errdef.ErrNotFound):
			err = missing{fmt.Errorf("%s does not have it", at.Host)}
		}
		return n, plainError(err)
	})
}

func (f *Fetcher) registryLogin(r registry.Reference, c Credential) auth.CredentialFunc {
	if c.Username == identityTokenUser {
		return auth.StaticCredential(r.Registry, auth.Credential{RefreshToken: c.Password})
	}
	if c.header() != "" || f.Access.Enforced {
		return auth.StaticCredential(r.Registry, auth.Credential{Username: c.Username, Password: c.Password, AccessToken: c.BearerToken})
	}
	return func(ctx context.Context, host string) (auth.Credential, error) {
		resume := sandbox.PauseReaping() // The library runs the credential helper that a file names.
		defer resume()
		for _, name := range f.Access.Operator.registryLoginFiles() {
			if store, err := credentials.NewStore(name, credentials.StoreOptions{}); err == nil {
				if login, _ := credentials.Credential(store)(ctx, host); login != auth.EmptyCredential {
					return login, nil
				}
			}
		}
		return auth.EmptyCredential, nil
	}
}

func (f *Fetcher) artifact(ctx context.Context, ref Ref, old note) (note, error) {
	return f.withRegistry(ctx, ref, func(r *remote.Repository) (note, error) {
		version := cmp.Or(ref.Version, "latest")
		descriptor, body, err := r.FetchReference(ctx, version)
		if err != nil {
			return note{}, err
		}
		defer body.Close()
		if descriptor.Digest.String() == old.Resolved {
			return old, nil
		}
		if descriptor.Size > maxManifest {
			return note{}, errors.New("its manifest is too large")
		}
		var m ocispec.Manifest
		text, err := content.ReadAll(body, descriptor)
		if err := cmp.Or(err, json.Unmarshal(text, &m)); err != nil {
			return note{}, fmt.Errorf("its manifest: %w", err)
		}
		answered := time.Now()
		n, err := f.layer(ctx, r, ref, m.Layers)
		n.Resolved, n.Answered = descriptor.Digest.String(), answered
		n.Pinned = strings.HasSuffix(version, n.Resolved)
		n.Release = isExact(version)
		return n, err
	})
}

func (f *Fetcher) layer(ctx context.Context, r *remote.Repository, ref Ref, layers []ocispec.Descriptor) (note, error) {
	fits := func(l ocispec.Descriptor) bool {
		// Early Helm 3 gave charts a generic type.
		return ref.MediaType == "" || l.MediaType == ref.MediaType || ref.MediaType == ChartMediaType && l.MediaType == "application/tar+gzip" ||
			ref.MediaType == OnlyArchive && tarLayer.MatchString(l.MediaType)
	}
	i := slices.IndexFunc(layers, fits)
	if i < 0 {
		return note{}, fmt.Errorf("%w of type %q", ErrNoLayer, ref.MediaType)
	}
	if ref.MediaType == OnlyArchive && slices.ContainsFunc(layers[i+1:], fits) {
		return note{}, errors.New("it has several tar layers, and Argo CD takes only one")
	}
	body, err := r.Blobs().Fetch(ctx, layers[i])
	if err != nil {
		return note{}, err
	}
	defer body.Close()
	n, err := f.save(ref, body)
	if err == nil && "sha256:"+n.Blob != layers[i].Digest.String() {
		err = errors.New("its layer does not match its digest")
	}
	if err != nil || ref.MediaType != OnlyArchive || !strings.HasSuffix(layers[i].MediaType, "tar") {
		return n, err
	}
	return f.writeBlob(func(w io.Writer) error {
		plain, err := f.readBlob(n.Blob)
		zipped := gzip.NewWriter(w)
		_, writeErr := zipped.Write(plain)
		return cmp.Or(err, writeErr, zipped.Close())
	})
}

// ErrNoLayer means that an Artifact has none of the type that was asked for.
var ErrNoLayer = errors.New("it has no layer")

var tarLayer = regexp.MustCompile(`tar([+.]gzip)?$`)

func (f *Fetcher) artifactTags(ctx context.Context, ref Ref) (note, error) {
	return f.withRegistry(ctx, ref, func(r *remote.Repository) (note, error) {
		tags, err := registry.Tags(ctx, r)
		if err != nil {
			return note{}, err
		}
		slices.Sort(tags)
		return f.writeBytes([]byte(strings.Join(tags, "\n")))
	})
}
