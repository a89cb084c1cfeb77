package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// TestMirrorCorpus renders other people's apps from a marker, and from the archive of a checkout.
func TestMirrorCorpus(t *testing.T) {
	corpus := testenv.FromEnv(t, "SLIPWAY_CORPUS", "directories with charts and kustomizations")
	// No download is allowed, so an app with remote references must give the same error.
	policy := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {default: {hosts: [none.invalid]}}"})
	env := []string{"SLIPWAY_POLICY=" + policy + "/policy.yaml", "SLIPWAY_ALLOW_BUILD="}
	for _, dir := range filepath.SplitList(corpus) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			repo, checkout := commit(t, copyOf(t, dir)), t.TempDir()
			remote.Git(t, checkout, "clone", "--quiet", repo, ".")
			marker := sidecar.Marker("file://"+repo, headOf(t, repo))
			archive := sidecar.App{Archive: sidecar.Pack(sidecar.ReadDir(t, checkout)...), Env: marker.Env}.Sealed()
			// Each server has its own cache, so that neither answers with the other's render.
			mirroring, unpacking := sidecar.Start(t, env...), sidecar.Start(t, env...)
			apps := findApps(t, checkout)
			if len(apps) == 0 {
				t.Fatalf("%s holds no app", dir)
			}
			outcomes := map[string]int{}
			for _, path := range apps {
				t.Run(path, func(t *testing.T) {
					outcome := sameFromBoth(t, atSocket(mirroring, marker.At(path)), atSocket(unpacking, archive.At(path)))
					if t.Failed() {
						outcome = "different"
					}
					outcomes[outcome]++
				})
			}
			wantFromMirror(t, mirroring, 1)
			t.Log(outcomes)
		})
	}
}

func atSocket(server *sidecar.Server, a sidecar.App) renderer {
	return func(t testing.TB) (objects, error) {
		manifests, err := server.Generate(t.Context(), a)
		return parseObjects(t, strings.Join(manifests, "\n")), err
	}
}

// sameFromBoth wants the same objects or the same error, and says which it compared.
func sameFromBoth(t *testing.T, fromMirror, fromArchive renderer) string {
	got, err := fromMirror(t)
	want, wantErr := fromArchive(t)
	if err != nil || wantErr != nil {
		if err == nil || wantErr == nil || err.Error() != wantErr.Error() {
			t.Errorf("from the mirror: %v\nfrom the archive: %v", err, wantErr)
		}
		t.Logf("refused: %.300v", wantErr)
		return "same error"
	}
	if len(differences(got, want)) == 0 {
		return "same objects"
	}
	// Passwords, certificates and times differ between two renders from the archive too.
	time.Sleep(time.Second)
	again, err := fromArchive(t)
	testenv.Must(t, err)
	wantSame(t, got, want, differences(want, again)...)
	return "same objects but for random fields"
}
