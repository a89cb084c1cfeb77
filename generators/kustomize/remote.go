package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// Kustomize would fetch a URL itself, past the policy and the cache, and has no
// switch for that. So each URL that it would read becomes a file in memory first.

// download replaces a file's name if it is a URL. Only a generator's may start with KEY=.
func (v *volume) download(dir string, entry *string, hasKey bool) error {
	key, file := "", *entry
	if hasKey {
		key, file = keyAndFile(*entry)
		key += "="
	}
	if u, err := url.Parse(file); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil //nolint:nilerr // It is a path.
	}
	download, err := v.in.Remote.Get(v.ctx, fetch.Ref{Kind: fetch.File, URL: file})
	name := v.addVirtual(dir, download.Data)
	v.standIns[name] = standIn{source: fetch.WithoutLogin(file)}
	*entry = key + name
	return err
}

// downloadFiles is download for every field of a kustomization.
func (v *volume) downloadFiles(dir string, k *types.Kustomization) (err error) {
	for _, entry := range parsedFiles(k) {
		err = cmp.Or(err, v.download(dir, entry, false))
	}
	for _, g := range generatorArgs(k) {
		for i := range g.FileSources {
			err = cmp.Or(err, v.download(dir, &g.FileSources[i], true))
		}
	}
	if schema, ok := k.OpenAPI["path"]; ok {
		err = cmp.Or(err, v.download(dir, &schema, false))
		k.OpenAPI["path"] = schema
	}
	return err
}

// fileFields are those in which Kustomize's built-in plugins name files, whatever their case.
var fileFields = []string{"path", "paths", "targetFilePath", "files", "envs", "env", "replacements"}

// downloadIn is download for the value of a field in a plugin's configuration.
func (v *volume) downloadIn(dir, field string, value manifest.Value) (_ manifest.Value, err error) {
	switch value := value.(type) {
	case string:
		err = v.download(dir, &value, strings.EqualFold(field, "files"))
		return value, err
	case []manifest.Value:
		for i := 0; err == nil && i < len(value); i++ {
			value[i], err = v.downloadIn(dir, field, value[i])
		}
	case manifest.Map:
		for key := range value {
			if err == nil && slices.ContainsFunc(fileFields, func(name string) bool { return strings.EqualFold(name, key) }) {
				value[key], err = v.downloadIn(dir, key, value[key])
			}
		}
	}
	return value, err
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
	if _, err := v.in.Parser.Lenient(v.in.Warn).Parse(source, download.Data); err != nil {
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
