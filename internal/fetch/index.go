package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	// index is a Helm repository's index.yaml.
	index Kind = "index"
	// releases is one chart's part of an index, whose digest is the Version.
	releases Kind = "releases"
)

// derived kinds are worked out from other downloads.
func (k Kind) derived() bool { return k == releases }

// release is an entry of an index.
type release struct {
	Version, Digest string
	URLs            []string
}

func (f *Fetcher) findRelease(ctx context.Context, ref Ref) (release, error) {
	base, err := url.Parse(ref.URL)
	if err != nil {
		return release{}, errBadURL
	}
	indexRef := Ref{Kind: index, URL: base.JoinPath("index.yaml").String()}
	for stale := true; ; stale = false {
		began := time.Now()
		n, err := f.ensure(ctx, indexRef)
		if err != nil {
			return release{}, err
		}
		found, err := retry(ctx, func() (release, error) { return f.pickRelease(ctx, indexRef, n, ref) })
		if trusted := !n.Until.IsZero() && n.Until.Before(began.Add(indexTrust)); !errors.Is(err, errNoVersion) || !stale || !trusted {
			return found, err
		}
		// The version may be newer than an index that was taken on trust.
		n.Until = time.Time{}
		if err := f.Store.writeNote(f.key(indexRef), n); err != nil {
			return release{}, err
		}
	}
}

// pickRelease reads an index once for each chart, however many apps use it.
func (f *Fetcher) pickRelease(ctx context.Context, indexRef Ref, n note, ref Ref) (release, error) {
	parsed, err := f.remember(ctx, Ref{Kind: releases, Name: ref.Name, Version: n.Blob}, func(note) (note, error) {
		text, err := f.Store.readBlob(n.Blob)
		if err != nil {
			_, text, err = f.load(ctx, indexRef)
		}
		if err != nil {
			return note{}, err
		}
		list, err := parseReleases(manifest.Clean(text), ref.Name)
		if err != nil {
			return note{}, err
		}
		data, _ := json.Marshal(list) // Strings always encode.
		parsed, err := f.Store.writeBytes(data)
		parsed.Pinned = true
		return parsed, err
	})
	if err != nil {
		return release{}, err
	}
	var list []release
	data, err := f.Store.readBlob(parsed.Blob)
	if err != nil {
		return release{}, transient{err}
	}
	if err := json.Unmarshal(data, &list); err != nil {
		return release{}, err
	}
	if len(list) == 0 {
		return release{}, fmt.Errorf("%w: the repository has no such chart", errNoVersion)
	}
	var versions []string
	for _, r := range list {
		versions = append(versions, r.Version)
	}
	version, err := Newest(versions, ref.Version)
	if err != nil {
		return release{}, err
	}
	return list[slices.Index(versions, version)], nil
}

// parseReleases parses only the chart's own lines where it can: a whole index
// takes seconds, and twenty times its size in memory.
func parseReleases(text []byte, name string) ([]release, error) {
	var own map[string][]release
	if yaml.Unmarshal(section(text, name), &own) == nil && len(own[name]) > 0 {
		return own[name], nil
	}
	if bytes.Contains(text, []byte("entries")) && !bytes.Contains(text, []byte(name)) {
		return nil, nil
	}
	var whole struct{ Entries map[string]yaml.Node }
	if err := yaml.Unmarshal(text, &whole); err != nil || whole.Entries == nil {
		return nil, errors.New("its index.yaml is not a Helm repository's index")
	}
	var list []release
	if entry, ok := whole.Entries[name]; ok && entry.Decode(&list) != nil {
		return nil, errors.New("its entry in index.yaml is malformed")
	}
	return list, nil
}

// section returns the lines of one chart in an index laid out as Helm writes it.
func section(text []byte, name string) []byte {
	_, entries, _ := bytes.Cut(append([]byte("\n"), text...), []byte("\nentries:"))
	start := bytes.Index(entries, []byte("\n  "+name+":\n"))
	if start < 0 {
		return nil
	}
	end := start + len("\n  "+name+":\n")
	for line := range bytes.Lines(entries[end:]) {
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 && trimmed[0] != '#' && !bytes.HasPrefix(line, []byte("   ")) && !bytes.HasPrefix(line, []byte("  -")) {
			break
		}
		end += len(line)
	}
	return entries[start:end]
}
