package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// RoundTrip implements http.RoundTripper, which is how Kustomize asks for a
// file at a URL, even from within a transformer's configuration.
func (f *fileSystem) RoundTrip(r *http.Request) (*http.Response, error) {
	download, err := f.in.Remote.Get(f.ctx, fetch.Ref{Kind: fetch.File, URL: r.URL.String()})
	if err != nil {
		return nil, f.refuse(fmt.Errorf("%s: %w", f.top, err))
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(download.Data))}, nil
}

// localize fetches an entry, and returns a path to it. Kustomize must never see
// a Git URL, as it would run git itself.
func (v *volume) localize(dir, entry string) (string, error) {
	if kind, _ := v.files.Kind(path.Join(dir, entry)); kind != repo.Missing {
		return "./" + entry, v.noteResource(dir, entry)
	}
	ref, sub, marked, err := parseRemote(entry)
	if isHTTP := strings.HasPrefix(entry, "http://") || strings.HasPrefix(entry, "https://"); isHTTP && !marked {
		name, fileErr := v.remoteFile(dir, entry)
		if beforeQuery, _, _ := strings.Cut(entry, "?"); fileErr == nil || err != nil || manifest.HasExtension(beforeQuery) {
			return name, fileErr
		}
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", fetch.WithoutLogin(entry), err)
	}
	base, err := v.mountRemote(ref)
	if err != nil {
		return "", err
	}
	base.origin = *new(resource.Origin).Append(entry)
	base.origin.Repo = fetch.WithoutLogin(base.origin.Repo)
	if kind, err := base.files.Kind(sub); kind != repo.Dir {
		return "", fmt.Errorf("%s: %s: %w", ref, sub, cmp.Or(err, errors.New("is not a directory there")))
	}
	return filepath.Rel(v.abs(dir), base.abs(sub))
}

func (v *volume) remoteFile(dir, address string) (string, error) {
	download, err := v.in.Remote.Get(v.ctx, fetch.Ref{Kind: fetch.File, URL: address})
	if err != nil {
		return "", err
	}
	// A forge answers a repository's URL with a web page.
	source := fetch.WithoutLogin(address)
	if _, err := (manifest.Parser{RepeatedKey: v.in.Warn}).Parse(source, download.Data); err != nil {
		return "", err
	}
	data, err := v.prepare(source, download.Data)
	return v.addStandIn(dir, data, standIn{source, *new(resource.Origin).Append(source)}), err
}

func (f *fileSystem) mountRemote(ref fetch.Ref) (*volume, error) {
	tree, commit, err := f.in.Remote.Tree(f.ctx, ref)
	if err != nil {
		return nil, err
	}
	// One commit has one place, so that Kustomize notices a cycle.
	at := fmt.Sprintf("/slipway-remote-%s-%t", commit, ref.Submodules)
	if i := slices.IndexFunc(f.volumes, func(v *volume) bool { return v.mount == at }); i >= 0 {
		return f.volumes[i], nil
	}
	return f.addVolume(repo.New(tree), at, fetch.WithoutLogin(ref.URL)+"//"), nil
}

var (
	remoteHost = regexp.MustCompile(`(?i)^(file://|[a-z]+://[^/]+/|[\w.-]+@[^:/]+[:/]|github\.com[:/])(.+)$`)
	// repositoryEnds are the marks that end a repository's part of a path, in Kustomize's order.
	repositoryEnds = []*regexp.Regexp{
		regexp.MustCompile(`^(.*?_git/[^/]*)(.*)$`), regexp.MustCompile(`^(.+?)//(.*)$`), regexp.MustCompile(`^(.*?\.git)($|/.*$)`),
	}
)

// parseRemote reads Kustomize's syntax for a directory of a Git repository. It
// is marked if it cannot be the URL of a file.
func parseRemote(entry string) (ref fetch.Ref, dir string, marked bool, err error) {
	rest, query, _ := strings.Cut(strings.TrimPrefix(entry, "git::"), "?")
	m := remoteHost.FindStringSubmatch(rest)
	if m == nil {
		return ref, "", false, errors.New("is neither a file here nor a Git URL")
	}
	host, repository := m[1], m[2]
	switch {
	case strings.HasPrefix(strings.ToLower(host), "github.com"):
		host = "https://github.com/"
	case !strings.Contains(host, "://"):
		host = host[:len(host)-1] + ":"
	}
	for _, end := range repositoryEnds {
		if m := end.FindStringSubmatch(repository); m != nil {
			repository, dir, marked = m[1], m[2], true
			break
		}
	}
	if !marked && host != "file://" {
		parts := append(strings.SplitN(repository, "/", 3), "")
		if len(parts) < 3 {
			return ref, "", false, errors.New("names no repository; put // after it")
		}
		repository, dir = parts[0]+"/"+parts[1], parts[2]
	}
	options, _ := url.ParseQuery(query) // Kustomize ignores what it cannot read.
	ref = fetch.Ref{Kind: fetch.Git, URL: host + repository, Version: cmp.Or(options.Get("ref"), options.Get("version"))}
	ref.Submodules = !slices.Contains([]string{"false", "0"}, strings.ToLower(options.Get("submodules")))
	return ref, repo.Join(".", "/"+dir), marked, nil
}
