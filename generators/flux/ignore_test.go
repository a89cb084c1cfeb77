package flux_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

const ownURL = "https://git.example/own"

var ignorable = []string{
	"w/a.yaml", "w/a.dev.yaml", "w/b.yml", "w/x/a.yaml", "w/x/b.dev.yaml", "w/x/w/a.yaml", "w/y/x/b.yml", "w/y/a.yaml/b.yml", "w/{a}.yaml",
}

// kept returns the files that a Kustomization finds in a source with these rules.
func kept(t *testing.T, rules map[string]string, specIgnore string) []string {
	t.Helper()
	root := testenv.Write(t, testenv.Write(t, t.TempDir(), rules), map[string]string{"w/keep.txt": ""})
	for i, name := range ignorable {
		testenv.Write(t, root, map[string]string{name: testenv.ConfigMap(fmt.Sprint("f", i))})
	}
	// The last pattern keeps the directory from going missing.
	objects := kustomization("k", "path: w, sourceRef: {kind: GitRepository, name: g}") +
		source("GitRepository", "g", fmt.Sprintf("url: %q, ignore: %q", ownURL, specIgnore+"\n!keep.txt"))
	var names []string
	for _, o := range parse(t, generate(t, root, objects, "ARGOCD_APP_SOURCE_REPO_URL="+ownURL)) {
		names = append(names, ignorable[o.Name()[1]-'0'])
	}
	slices.Sort(names)
	return names
}

// keptByFlux returns the files that the flux command packs.
func keptByFlux(t *testing.T, patterns []string) []string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range ignorable {
		testenv.Write(t, filepath.Join(dir, "source"), map[string]string{name: ""})
	}
	testenv.Output(t, dir, nil, "flux", "build", "artifact", "--path=source", "--output=a.tgz", "--ignore-paths="+strings.Join(patterns, ","))
	names := strings.Fields(testenv.Output(t, dir, nil, "tar", "-tzf", "a.tgz"))
	names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(ignorable, name) })
	slices.Sort(names)
	return names
}

func TestIgnoreMatchesFlux(t *testing.T) {
	testenv.Need(t, "flux", "tar")
	// The first patterns go into .sourceignore, and the rest into spec.ignore.
	compare := func(fail func(string, ...any), patterns []string, inFile int) {
		file := strings.Join(patterns[:inFile], "\n") + "\n!/app/"
		got := kept(t, map[string]string{".sourceignore": file}, strings.Join(patterns[inFile:], "\n"))
		if want := keptByFlux(t, patterns); !slices.Equal(got, want) {
			fail("with %q, we keep %q and Flux keeps %q", patterns, got, want)
		}
	}
	for _, patterns := range []string{"/w/**.dev.yaml", "**.yml", "[!a].yml", "w/**/x/b.*", "w/a.yaml/**", "/*,!/w/x/", "{a}.yaml"} {
		list := strings.Split(patterns, ",")
		compare(t.Errorf, list, len(list))
	}
	segment := rapid.SampledFrom([]string{"w", "x", "y", "*", "**", "*.yaml", "**.yaml", "a.*", "?.yml", "[^a]*", "[!a]*", "a.yaml", "*.dev.*", "[a"})
	pattern := rapid.Custom(func(r *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "/", "w/", "/w/", "!", "!/w/", "#"}).Draw(r, "start") +
			strings.Join(rapid.SliceOfN(segment, 1, 3).Draw(r, "segments"), "/") +
			rapid.SampledFrom([]string{"", "", "/", " "}).Draw(r, "end")
	})
	testenv.PropertyN(t, 25, func(r *rapid.T) {
		patterns := rapid.SliceOfN(pattern, 1, 4).Draw(r, "patterns")
		compare(r.Fatalf, patterns, rapid.IntRange(0, len(patterns)).Draw(r, "in the file"))
	})
}

// The flux command reads no .sourceignore, so it cannot judge these.
func TestIgnoreFiles(t *testing.T) {
	for name, c := range map[string]struct {
		rules map[string]string
		gone  []string
	}{
		"a file holds below its directory": {map[string]string{"w/x/.sourceignore": "/a.yaml\nb.*"}, []string{"w/x/a.yaml", "w/x/b.dev.yaml"}},
		"a deeper file wins":               {map[string]string{".sourceignore": "*.yml", "w/y/.sourceignore": "!b.yml"}, []string{"w/b.yml"}},
		"CRLF":                             {map[string]string{".sourceignore": "/w/a.yaml\r\n/w/b.yml\r\n"}, []string{"w/a.yaml", "w/b.yml"}},
		"a BOM is part of the first line":  {map[string]string{".sourceignore": "\ufeff/w/a.yaml\n/w/b.yml\n"}, []string{"w/b.yml"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := kept(t, c.rules, "")
			gone := slices.DeleteFunc(slices.Clone(ignorable), func(name string) bool { return slices.Contains(got, name) })
			if !slices.Equal(gone, c.gone) {
				t.Errorf("%q are ignored, want %q", gone, c.gone)
			}
		})
	}
}
