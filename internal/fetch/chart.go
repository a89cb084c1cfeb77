package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/giturl"
)

// ChartMediaType is that of a chart's layer in a registry.
const ChartMediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

func (f *Fetcher) chart(ctx context.Context, ref Ref) (n note, err error) {
	ref.URL, err = f.repositoryURL(ref.URL)
	if err != nil {
		return n, err
	}
	if ref.Name == "" || slices.Contains(strings.Split(ref.Name, "/"), "..") {
		return n, errors.New("that is not a chart's name")
	}
	if strings.HasPrefix(ref.URL, "http://") || strings.HasPrefix(ref.URL, "https://") {
		return f.indexedChart(ctx, ref)
	}
	return f.registryChart(ctx, ref)
}

// repositoryURL resolves Helm's @name and alias:name.
func (f *Fetcher) repositoryURL(text string) (string, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(text, "@"), "alias:")
	if name == text {
		return text, nil
	}
	known := f.helmCredentials()
	if i := slices.IndexFunc(known, func(c Credential) bool { return c.Name == name }); i >= 0 {
		return known[i].URL, nil
	}
	return "", fmt.Errorf("no repository is named %q; write its URL instead", name)
}

// registryChart takes a name that may end in :TAG or @DIGEST, which then decides.
func (f *Fetcher) registryChart(ctx context.Context, ref Ref) (note, error) {
	name, digest, _ := strings.Cut(ref.Name, "@")
	name, tag, _ := strings.Cut(name, ":")
	registry := strings.TrimRight(strings.TrimPrefix(ref.URL, "oci://"), "/")
	artifact := Ref{Kind: ArtifactTags, URL: "oci://" + registry + "/" + name, PlainHTTP: ref.PlainHTTP}
	version := cmp.Or(digest, tag, ref.Version)
	if !isExact(version) && !strings.HasPrefix(version, "sha256:") {
		listing, tags, err := f.load(ctx, artifact)
		if err != nil {
			return note{}, err
		}
		version, err = newestTag(strings.Fields(string(tags)), version, ref.LooseTags)
		if err != nil {
			return note{}, err
		}
		n, err := f.ensure(ctx, chartLayer(artifact, version))
		return note{Resolved: n.Resolved, Blob: n.Blob, Checked: listing.Checked, Answered: listing.Answered}, err
	}
	return f.ensure(ctx, chartLayer(artifact, version))
}

func chartLayer(repository Ref, version string) Ref {
	// A tag cannot hold a plus sign.
	tag := strings.ReplaceAll(version, "+", "_")
	return Ref{Kind: Artifact, URL: repository.URL, PlainHTTP: repository.PlainHTTP, MediaType: ChartMediaType, Version: tag}
}

func (f *Fetcher) indexedChart(ctx context.Context, ref Ref) (note, error) {
	base, err := url.Parse(ref.URL)
	if err != nil {
		return note{}, giturl.ErrInvalid
	}
	indexRef := Ref{Kind: index, URL: base.JoinPath("index.yaml").String()}
	for isRetry := false; ; isRetry = true {
		listing, err := f.ensure(ctx, indexRef)
		if err != nil {
			return note{}, err
		}
		n, err := f.listedChart(ctx, ref, base, indexRef, listing)
		mayBeStale := errors.Is(err, errNoVersion) || errors.Is(err, errDigest)
		if !mayBeStale || isRetry || !listing.Checked.Before(f.Arrived) {
			return n, err
		}
		// The chart may be newer than an index that was taken on trust.
		if err := f.writeNote(indexRef, listing.unchecked()); err != nil {
			return note{}, err
		}
	}
}

func (f *Fetcher) listedChart(ctx context.Context, ref Ref, base *url.URL, indexRef Ref, listing note) (note, error) {
	r, err := retry(ctx, f, func() (release, error) { return f.pickRelease(ctx, indexRef, listing, ref) })
	if err != nil {
		return note{}, err
	}
	archive, err := f.releaseArchive(ctx, ref, base, r)
	if err != nil {
		return note{}, err
	}
	n := note{Resolved: archive.Resolved, Blob: archive.Blob, Release: isExact(r.Version), Checked: listing.Checked, Answered: listing.Answered}
	if !isExact(ref.Version) {
		// A lock file may name this version next, perhaps with --offline.
		exact := ref
		exact.Version = r.Version
		err = f.writeNote(exact, n)
		n.Release = false
	}
	return n, err
}

var (
	errDigest    = errors.New("the archive does not match the digest in the repository's index")
	sha256Digest = regexp.MustCompile(`^(?i:sha256:)?([0-9a-fA-F]{64})$`)
)

// releaseArchive downloads an archive once for each digest that the index gives
// it. With no digest, the archive's own server is asked whether it has changed.
func (f *Fetcher) releaseArchive(ctx context.Context, ref Ref, base *url.URL, r release) (note, error) {
	target, err := archiveURL(base, r.URLs[0])
	if err != nil {
		return note{}, errors.New("the index gives no valid URL for it")
	}
	if target.Scheme == "oci" {
		return f.registryChart(ctx, Ref{URL: target.Host, Name: strings.TrimPrefix(target.Path, "/"), Version: r.Version})
	}
	archive := Ref{Kind: chartArchive, URL: target.String()}
	if m := sha256Digest.FindStringSubmatch(r.Digest); m != nil {
		archive.Version = strings.ToLower(m[1])
	}
	return f.remember(ctx, archive, func(ctx context.Context, old note) (note, error) {
		n, err := f.downloadChart(ctx, ref, base, target, old)
		n.Pinned = archive.Version != ""
		if err == nil && n.Pinned && n.Blob != archive.Version {
			err = errDigest
		}
		return n, err
	})
}

// archiveURL resolves an index's URL. As in Helm, a relative one gets the repository's query.
func archiveURL(base *url.URL, text string) (*url.URL, error) {
	listed, err := url.Parse(text)
	if err != nil || listed.IsAbs() {
		return listed, err
	}
	target := base.JoinPath("/").ResolveReference(listed)
	target.RawQuery = cmp.Or(base.RawQuery, listed.RawQuery)
	return target, nil
}

func (f *Fetcher) downloadChart(ctx context.Context, ref Ref, base, target *url.URL, old note) (note, error) {
	repository, err := giturl.FromURL(base)
	if err != nil {
		return note{}, err
	}
	at, err := giturl.FromURL(target)
	if err != nil {
		return note{}, err
	}
	c, err := f.credential(ctx, at)
	if err == nil && c.header() == "" && (repository.SameServer(at) || ref.PassCredentials) {
		c, err = f.credential(ctx, repository)
	}
	if err != nil {
		return note{}, err
	}
	if c.tokenRequest != nil && !c.isFor(at) {
		c = Credential{} // A token may open far more than this repository, so no app may pass it to another server.
	}
	return f.download(ctx, Ref{Kind: chartArchive, URL: target.String()}, at, c, old)
}
