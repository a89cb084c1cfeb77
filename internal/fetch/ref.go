// Package fetch downloads from Git, HTTP, Helm repositories and OCI registries,
// under one project's rules, through a cache.
package fetch

import (
	"context"

	"github.com/slipway/slipway/internal/giturl"
)

// Kind says what a Ref names, and so what its Download holds.
type Kind string

// The kinds.
const (
	// File is the body of an HTTP(S) URL.
	File Kind = "file"
	// Git is a repository's tree as a gzipped tar archive. Version is a branch,
	// tag, full ref or commit; empty is HEAD. It resolves to the commit.
	Git Kind = "Git repository"
	// GitTags is the names of a repository's tags, one to a line.
	GitTags Kind = "tags of"
	// Chart is the archive of the chart Name, from a Helm repository or, with
	// oci://, a registry. Version may be a range; empty is the newest.
	Chart Kind = "chart"
	// Artifact is one layer of oci://host/repository. Version is a tag or a
	// digest. It resolves to the manifest's digest.
	Artifact Kind = "artifact"
	// ArtifactTags is the tags of oci://host/repository, one to a line.
	ArtifactTags Kind = "tags of artifact"
	// Image has no data. It resolves to the digest of the container image
	// that URL names, as a pod would.
	Image Kind = "image"
)

// OnlyArchive is the MediaType that picks an Artifact's one tar layer, and gzips it if it is plain.
const OnlyArchive = "the only tar archive"

// Ref names something remote.
type Ref struct {
	Kind    Kind
	URL     string
	Name    string
	Version string
	// MediaType picks an Artifact's layer. The default is the first.
	MediaType string
	// PlainHTTP reaches a registry without TLS.
	PlainHTTP bool
	// Submodules adds those of a Git tree.
	Submodules bool
	// AllSubmodules includes those with update = none, as Flux does.
	AllSubmodules bool
	// LooseTags lets a Chart's range take tags such as v1.2.3 or 20240101, as Argo CD does.
	LooseTags bool
	// Export applies a Git tree's export attributes, as a forge's archives do.
	Export bool
	// PassCredentials sends a Helm repository's login to wherever its index says the chart is.
	PassCredentials bool
}

func (r Ref) String() string {
	text := string(r.Kind)
	if r.Name != "" {
		text += " " + r.Name + " from"
	}
	text += " " + Redact(r.URL)
	if r.Version != "" {
		text += " at " + r.Version
	}
	return text
}

// host names the server that a Ref leads to first.
func (r Ref) host() string {
	at, err := giturl.Parse(r.URL)
	if err != nil || at.HasDefaultPort() {
		return at.Host
	}
	return at.Endpoint()
}

// Download is what a Ref stood for when it was fetched.
type Download struct {
	// Data has been verified, and must not be changed.
	Data []byte
	// Resolved changes whenever Data does.
	Resolved string
}

// Getter fetches. Its errors name the Ref, and hold no credentials.
type Getter interface {
	Get(ctx context.Context, ref Ref) (Download, error)
}
