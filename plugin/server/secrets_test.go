package server_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// clearText is in the example's database.yaml, once that is decrypted.
const clearText = "tangerine-42"

func sopsExample(name string) string {
	return filepath.Join(testenv.Root(), "testdata/examples/sops", name)
}

func encryptedSecret(t *testing.T) string {
	data, err := os.ReadFile(sopsExample("database.yaml"))
	testenv.Must(t, err)
	return string(data)
}

// keyedEnv gives the example's key to the project "default", and another to
// "other". The key is also where SOPS would look, which must serve no project.
func keyedEnv(t *testing.T) []string {
	other, err := age.GenerateX25519Identity()
	testenv.Must(t, err)
	dir, key := t.TempDir(), sopsExample("example-key.txt")
	testenv.Write(t, dir, files{
		"other.txt":   other.String(),
		"policy.yaml": fmt.Sprintf("projects: {default: {ageKeys: [%q]}, other: {ageKeys: [other.txt]}}\nfilters: {noisy: {command: [sh, -c, 'cat >&2; exit 1']}}", key),
	})
	return []string{"SLIPWAY_POLICY=" + dir + "/policy.yaml", "SOPS_AGE_KEY_FILE=" + key}
}

func wantNoClearText(t *testing.T, dir string) {
	t.Helper()
	testenv.Must(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(name); strings.Contains(string(data), clearText) {
				t.Errorf("%s holds decrypted data", name)
			}
		}
		return err
	}))
}

func TestKeysAreByProject(t *testing.T) {
	s := sidecar.Start(t, keyedEnv(t)...)
	app := sidecar.Files(files{"app/s.yaml": encryptedSecret(t)})
	// The second round meets warm workers, and whatever the first has stored.
	for range 2 {
		if manifests, err := s.Generate(t.Context(), app); err != nil || !strings.Contains(manifests[0], clearText) {
			t.Fatalf("got %v and %v", manifests, err)
		}
		for _, project := range []string{"other", "unlisted", ""} {
			s.WantError(t, app.With("ARGOCD_APP_PROJECT_NAME", project), "app/s.yaml", "ageKeys in SLIPWAY_POLICY")
		}
	}
	for _, line := range s.Lines("generate", 8) {
		if line.Cache == "hit" {
			t.Errorf("a hit: %+v", line)
		}
	}
	if names := cacheFiles(t, s); len(names) > 0 {
		t.Errorf("the cache holds %v", names)
	}
	wantNoClearText(t, s.Dir)
}

func TestErrorsHoldNoClearText(t *testing.T) {
	s := sidecar.Start(t, keyedEnv(t)...)
	edited := sidecar.Files(files{"app/s.yaml": strings.Replace(encryptedSecret(t), "name: database", "name: other", 1)})
	s.WantError(t, edited, "app/s.yaml: fails its SOPS MAC check")
	s.WantError(t, sidecar.Files(files{
		"app/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"app/values.yaml":      encryptedSecret(t),
		"app/templates/a.yaml": `{{ fail (print "too short: " .Values.stringData.password) }}`,
	}), "too short: [decrypted]")
	s.WantError(t, sidecar.Files(files{"app/s.yaml": encryptedSecret(t)}).Set("filters", "[noisy]"), "noisy", "[decrypted]")
	if s.Lines("generate", 3); strings.Contains(s.Log(), clearText) {
		t.Errorf("the log holds decrypted data:\n%s", s.Log())
	}
}

func TestInitLeavesNoClearText(t *testing.T) {
	app, tmp := testenv.Write(t, t.TempDir(), files{"s.yaml": encryptedSecret(t)}), t.TempDir()
	env := append(keyedEnv(t), "TMPDIR="+tmp, "SLIPWAY_CACHE_DIR="+tmp, "ARGOCD_APP_NAME=web", "ARGOCD_APP_PROJECT_NAME=default")
	if o := testenv.Run(t, app, env, testenv.Binary(t), "init", "--verbose"); o.Status != 0 || strings.Contains(o.Stdout+o.Stderr, clearText) {
		t.Errorf("init gave %+v", o)
	}
	wantNoClearText(t, tmp)
	if out := testenv.Output(t, app, env, testenv.Binary(t), "generate"); !strings.Contains(out, clearText) {
		t.Errorf("generate gave %s", out)
	}
	wantNoClearText(t, tmp)
}
