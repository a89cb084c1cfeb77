package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// ChartMediaType is that of a chart's layer in a registry.
const ChartMediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// isExact reports whether a version is one release, which is taken never to change.
func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(version, "_", "+"), "v"))
	return err == nil
}

// Newest returns the version that is wanted, or else the highest in that range.
// An empty range is every release.
func Newest(versions []string, wanted string) (string, error) {
	if slices.Contains(versions, wanted) && wanted != "" {
		return wanted, nil
	}
	if wanted == "" {
		wanted = "*"
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range", wanted)
	}
	var best *semver.Version
	for _, text := range versions {
		if v, err := semver.NewVersion(text); err == nil && constraint.Check(v) && (best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	if best == nil {
		return "", errNoVersion
	}
	return best.Original(), nil
}

var errNoVersion = errors.New("no version matches")

func (f *Fetcher) chart(ctx context.Context, ref Ref) (n note, err error) {
	if ref.URL, err = f.repositoryURL(ref.URL); err != nil {
		return n, err
	}
	if ref.Name == "" || slices.Contains(strings.Split(ref.Name, "/"), "..") {
		return n, errors.New("that is not a chart's name")
	}
	if strings.HasPrefix(ref.URL, "http://") || strings.HasPrefix(ref.URL, "https://") {
		n, err = f.indexedChart(ctx, ref)
	} else {
		n, err = f.registryChart(ctx, ref)
	}
	n.Pinned = isExact(ref.Version)
	return n, err
}

// repositoryURL resolves Helm's @name and alias:name.
func (f *Fetcher) repositoryURL(text string) (string, error) {
	name := strings.TrimPrefix(strings.TrimPrefix(text, "@"), "alias:")
	if name == text {
		return strings.TrimRight(text, "/"), nil
	}
	known := f.helmCredentials()
	if i := slices.IndexFunc(known, func(c Credential) bool { return c.Name == name }); i >= 0 {
		return strings.TrimRight(known[i].URL, "/"), nil
	}
	return "", fmt.Errorf("no repository is named %q; write its URL instead", name)
}

func (f *Fetcher) registryChart(ctx context.Context, ref Ref) (note, error) {
	artifact := Ref{Kind: ArtifactTags, URL: "oci://" + strings.TrimPrefix(ref.URL, "oci://") + "/" + ref.Name, PlainHTTP: ref.PlainHTTP}
	version := ref.Version
	if !isExact(version) && !strings.HasPrefix(version, "sha256:") {
		_, tags, err := f.load(ctx, artifact)
		if err != nil {
			return note{}, err
		}
		// A tag cannot hold a plus sign.
		if version, err = Newest(strings.Fields(strings.ReplaceAll(string(tags), "_", "+")), version); err != nil {
			return note{}, err
		}
	}
	artifact.Kind, artifact.MediaType, artifact.Version = Artifact, ChartMediaType, strings.ReplaceAll(version, "+", "_")
	return f.ensure(ctx, artifact)
}

func (f *Fetcher) indexedChart(ctx context.Context, ref Ref) (note, error) {
	release, err := f.findRelease(ctx, ref)
	if err != nil {
		return note{}, err
	}
	exact := ref
	if exact.Version = release.Version; isExact(exact.Version) && !isExact(ref.Version) {
		return f.remember(ctx, exact, func(note) (note, error) { return f.chartArchive(ctx, exact, release) })
	}
	return f.chartArchive(ctx, exact, release)
}

func (f *Fetcher) chartArchive(ctx context.Context, ref Ref, r release) (note, error) {
	base, err := url.Parse(ref.URL)
	if err != nil || len(r.URLs) == 0 {
		return note{}, errors.New("the index gives no URL for it")
	}
	target, err := base.JoinPath("/").Parse(r.URLs[0])
	if err != nil {
		return note{}, errors.New("the index gives no valid URL for it")
	}
	var n note
	if target.Scheme == "oci" {
		name := target.Path
		if colon := strings.LastIndexByte(name, ':'); colon >= 0 {
			name = name[:colon]
		}
		n, err = f.registryChart(ctx, Ref{URL: target.Host, Name: strings.TrimPrefix(name, "/"), Version: r.Version})
	} else if n, err = f.downloadChart(ctx, ref, base, target); err == nil && r.Digest != "" && !strings.EqualFold(strings.TrimPrefix(r.Digest, "sha256:"), n.Blob) {
		err = errors.New("the archive does not match the digest in the repository's index")
	}
	return note{Resolved: n.Resolved, Blob: n.Blob, Pinned: true}, err
}

func (f *Fetcher) downloadChart(ctx context.Context, ref Ref, base, target *url.URL) (note, error) {
	repository, err := addressOf(base)
	if err != nil {
		return note{}, err
	}
	at, err := addressOf(target)
	if err != nil {
		return note{}, err
	}
	c, err := f.credential(ctx, at)
	if err == nil && c.header() == "" && (repository.sameServer(at) || ref.PassCredentials) {
		c, err = f.credential(ctx, repository)
	}
	if err != nil {
		return note{}, err
	}
	return f.download(ctx, Ref{Kind: File, URL: target.String()}, at, c, note{})
}
