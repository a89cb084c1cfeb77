package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	// index is a Helm repository's index.yaml.
	index Kind = "index"
	// releases is one chart's part of an index, whose digest is the Version.
	releases Kind = "releases"
	// chartArchive is a file that an index lists, with its digest as the Version.
	chartArchive Kind = "chart archive"
)

// release is an entry of an index.
type release struct {
	Name, Version, Type, Digest string
	URLs                        []string
}

// isInvalid reports whether Helm would skip the entry.
func (r release) isInvalid() bool {
	metadata := chart.Metadata{APIVersion: chart.APIVersionV1, Name: r.Name, Version: r.Version, Type: r.Type}
	return metadata.Validate() != nil || len(r.URLs) == 0
}

// pickRelease reads an index once for each chart, however many apps use it.
func (f *Fetcher) pickRelease(ctx context.Context, indexRef Ref, n note, ref Ref) (release, error) {
	parsed, err := f.remember(ctx, Ref{Kind: releases, Name: ref.Name, Version: n.Blob}, func(ctx context.Context, _ note) (note, error) {
		text, err := f.readBlob(n.Blob)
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
		parsed, err := f.writeBytes(data)
		parsed.Pinned = true
		return parsed, err
	})
	if err != nil {
		return release{}, err
	}
	var list []release
	data, err := f.readBlob(parsed.Blob)
	if err != nil {
		return release{}, transient{err}
	}
	if err := json.Unmarshal(data, &list); err != nil {
		return release{}, err
	}
	if len(list) == 0 {
		return release{}, fmt.Errorf("%w: the repository has no such chart", errNoVersion)
	}
	list = slices.DeleteFunc(list, release.isInvalid)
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
	// Not all JSON is YAML: an escaped emoji, for one.
	var asJSON struct{ Entries map[string][]release }
	if json.Unmarshal(text, &asJSON) == nil && asJSON.Entries != nil {
		return asJSON.Entries[name], nil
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
