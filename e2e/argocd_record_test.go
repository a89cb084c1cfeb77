package e2e

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

var argocdPeer = testenv.Peer{Name: "argocd", Variable: "ARGOCD_BIN", Version: func(t testing.TB, path string) string {
	ask := func(argv ...string) string {
		env := append(helmHome(t), "ARGOCD_BINARY_NAME=argocd", "HOME="+t.TempDir())
		return strings.TrimSpace(testenv.Output(t, "", env, argv...))
	}
	return fmt.Sprintf("%s, with helm %s and kustomize %s", strings.TrimPrefix(ask(path, "version", "--client", "--short"), "argocd: "),
		ask("helm", "version", "--template", "{{.Version}}"), ask("kustomize", "version"))
}}

// argocd answers as Argo CD's repo-server does: from the test's record, or with
// ARGOCD_BIN from a running one.
//
//	argo := recordedArgoCD(t)
//	want, err := argo.manifests(t, app{repo: newRepo(t, files), path: "app"})
type argocd struct {
	record *testenv.Record
	// live is nil if the answers come from the record.
	live *repoServer
}

// recordedArgoCD is called once, in a top-level test.
func recordedArgoCD(t testing.TB) argocd {
	t.Helper()
	argo := argocd{record: argocdPeer.Record(t)}
	if argo.record.Path != "" {
		testenv.Need(t, "helm", "kustomize")
		argo.live = startRepoServer(t, nil)
	}
	return argo
}

// manifests returns the objects of an app in a repository from newRepo or
// commit, or the error that Argo CD would show.
func (argo argocd) manifests(t testing.TB, a app) (objects, error) {
	t.Helper()
	return argo.manifestsFor(t, fmt.Sprintf("%s %q %q %x %x", headOf(t, a.repo), a.path, a.name, a.source, a.request), a)
}

var temporaryPath = regexp.MustCompile(regexp.QuoteMeta(strings.TrimSuffix(os.TempDir(), "/")) + `/[\w./#-]+`)

// manifestsFor is manifests for a request that holds a port or a temporary
// path. The input stands for it in the record: see testenv.Record.Answer.
func (argo argocd) manifestsFor(t testing.TB, input string, a app) (objects, error) {
	t.Helper()
	const placeholder = "REPOSITORY_URL"
	text, err := argo.record.Answer(t, input, func() (string, error) {
		manifests, err := argo.live.generate(t, a)
		if err != nil {
			text, _, _ := strings.Cut(strings.ReplaceAll(err.Error(), a.url(), placeholder), "\nUsage:") // Pages of kustomize's help follow.
			return "", errors.New(temporaryPath.ReplaceAllString(text, "TEMPORARY"))
		}
		var lines []string
		for _, manifest := range manifests {
			lines = append(lines, strings.ReplaceAll(string(manifest), a.url(), placeholder))
		}
		return strings.Join(lines, "\n"), nil
	})
	return parseObjects(t, strings.ReplaceAll(text, placeholder, a.url())), err
}

// refusal holds a part of the error of each side, which names the cause. The
// zero value means that both must succeed.
type refusal struct{ slipway, peer string }

// check ends the test unless both sides succeed, or both fail, as expected.
func (r refusal) check(t testing.TB, slipway, peer error) {
	t.Helper()
	is := func(err error, cause string) bool {
		if r == (refusal{}) {
			return err == nil
		}
		return err != nil && cause != "" && strings.Contains(err.Error(), cause)
	}
	if !is(slipway, r.slipway) || !is(peer, r.peer) {
		t.Fatalf("slipway's error: %v\nwant: %q\nthe peer's error: %v\nwant: %q", slipway, r.slipway, peer, r.peer)
	}
}
