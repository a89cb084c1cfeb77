package server_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// commitEntries makes the next commit of a repository hold just these entries, and returns the commit.
func commitEntries(t *testing.T, dir string, entries []sidecar.Entry) string {
	for _, top := range []string{"app", "base", "lib", "values", "other", "jsonnetfile.json"} {
		testenv.Must(t, os.RemoveAll(filepath.Join(dir, top)))
	}
	for _, e := range entries {
		if e.Target == "" {
			testenv.Write(t, dir, files{e.Name: e.Content})
			continue
		}
		testenv.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(e.Name)), 0o755))
		testenv.Must(t, os.Symlink(e.Target, filepath.Join(dir, e.Name)))
	}
	return remote.Commit(t, dir, nil)
}

// The server with the mirror has its render cache on, so this also tests the hits by object id.
func TestAMirrorGivesTheObjectsOfTheArchive(t *testing.T) {
	mirrored, archived := sidecar.Start(t), sidecar.Start(t, "SLIPWAY_CACHE_SIZE=0")
	origin, requests, rendered := t.TempDir(), 0, 0
	testenv.PropertyN(t, 25, func(rt *rapid.T) {
		h := newHistory(rt)
		attributes := rapid.SampledFrom([]string{"", "* text=auto", "* eol=crlf", "values/* text eol=crlf\n*.txt ident"})
		for range 8 {
			testenv.Write(t, origin, files{".gitattributes": attributes.Draw(rt, "attributes")})
			commit := commitEntries(t, origin, slices.Collect(maps.Values(h.entries)))
			checkout := t.TempDir()
			remote.Git(t, checkout, "clone", "--quiet", "--shared", origin, ".")

			marker := sidecar.Marker("file://"+origin, commit)
			for name, value := range h.env {
				marker = marker.With(name, value)
			}
			marker = marker.With("ARGOCD_APP_REVISION", commit)
			got, gotErr := mirrored.Generate(t.Context(), marker)
			archive := sidecar.Pack(sidecar.ReadDir(t, checkout)...)
			want, wantErr := archived.Generate(t.Context(), sidecar.App{Archive: archive, Env: marker.Env})
			// An archive is refused as a whole for a link that loops. From a mirror, only reading the link is an error.
			isLoop := wantErr != nil && strings.Contains(wantErr.Error(), "loop of symbolic links")
			if !isLoop && (!slices.Equal(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr)) {
				rt.Fatalf("mirror: %v, %v\narchive: %v, %v", got, gotErr, want, wantErr)
			}
			requests++
			rendered += min(len(got), 1)
			h.change(rt)
		}
	})
	hits := slices.DeleteFunc(mirrored.Lines("generate", requests), func(line sidecar.Line) bool { return line.Cache != "hit" })
	if len(hits) < 10 || rendered < requests/2 {
		t.Errorf("too few results to show anything: %d requests, %d results, %d hits", requests, rendered, len(hits))
	}
}
