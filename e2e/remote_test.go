package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

// The peers fetch what their input names, so such input is found beforehand
// and never given to them.

var (
	// remoteEntry matches a URL as a list's item, or as a path or repository.
	remoteEntry  = regexp.MustCompile(`(?im)^[^#\n]*(^\s*-|\[|,|\b(path|repo):)\s*["']?(git::|[a-z][a-z0-9+]*://|[\w-]+@[\w.-]+[:/]|github\.com[/:])`)
	remoteSchema = regexp.MustCompile(`"\$ref"\s*:\s*"https?:`)
)

func kustomizationIn(dir string) string {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		if name = filepath.Join(dir, name); exists(name) {
			return name
		}
	}
	return ""
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func kustomizationIsRemote(t testing.TB, dir string, above ...string) bool {
	t.Helper()
	name := kustomizationIn(dir)
	if name == "" || slices.Contains(above, dir) {
		return false
	}
	text := readFile(t, name)
	var k struct{ Resources, Bases, Components, Generators, Transformers, Validators []string }
	_ = yaml.Unmarshal([]byte(text), &k) // Kustomize goes no further than a broken file either.
	return remoteEntry.MatchString(text) ||
		slices.ContainsFunc(slices.Concat(k.Resources, k.Bases, k.Components, k.Generators, k.Transformers, k.Validators), func(entry string) bool {
			return kustomizationIsRemote(t, filepath.Join(dir, entry), append(above, dir)...)
		})
}

type dependency struct{ Name, Repository string }

func dependencies(dir string) []dependency {
	var all []dependency
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
		var file struct{ Dependencies []dependency }
		data, _ := os.ReadFile(filepath.Join(dir, name))
		_ = yaml.Unmarshal(data, &file) // Helm goes no further than a broken file either.
		all = append(all, file.Dependencies...)
	}
	return all
}

// lacksDependency reports whether `helm dependency build` must come first.
func lacksDependency(dir string) bool {
	return slices.ContainsFunc(dependencies(dir), func(d dependency) bool {
		archives, _ := filepath.Glob(filepath.Join(dir, "charts", d.Name+"-[0-9v]*.tgz"))
		return len(archives) == 0 && !exists(filepath.Join(dir, "charts", d.Name, "Chart.yaml"))
	})
}

func chartIsRemote(t testing.TB, dir string, above ...string) bool {
	t.Helper()
	if !exists(filepath.Join(dir, "Chart.yaml")) || slices.Contains(above, dir) {
		return false
	}
	remote := lacksDependency(dir) && slices.ContainsFunc(dependencies(dir), func(d dependency) bool {
		if local, ok := strings.CutPrefix(d.Repository, "file://"); ok {
			return chartIsRemote(t, filepath.Join(dir, local), append(above, dir)...)
		}
		return d.Repository != ""
	})
	testenv.Must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		remote = remote || filepath.Base(name) == "values.schema.json" && remoteSchema.MatchString(readFile(t, name))
		return err
	}))
	return remote
}
