package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// TestDryRunOfRemoteSources holds sources that are no directory of the checkout to the repo-server.
func TestDryRunOfRemoteSources(t *testing.T) {
	argo, cm := recordedArgoCD(t), testenv.ConfigMap
	repo, registry := newRepo(t, map[string]string{"v.yaml": "{}"}), remote.StartRegistry(t, false)
	for _, version := range []string{"1.0.2", "1.0.10", "1.1.0"} {
		commit(t, testenv.Write(t, repo, map[string]string{"app/a.yaml": cm("at-" + version)}))
		remote.Git(t, repo, "tag", "v"+version)
		registry.Publish("web", version, remote.Chart("web", version, nil))
	}
	var plain bytes.Buffer
	archive := tar.NewWriter(&plain)
	testenv.Must(t, errors.Join(archive.AddFS(fstest.MapFS{"a.yaml": {Data: []byte(cm("plain")), Mode: 0o644}}), archive.Close()))
	registry.Push("plain", "latest", "application/vnd.oci.image.config.v1+json", "{}", "application/vnd.oci.image.layer.v1.tar", plain.Bytes())

	for name, c := range map[string]struct {
		url, path, chart, revision, want string
		expect                           refusal
	}{
		"git-range":      {url: repo, path: "app", revision: "1.0.*", want: "at-1.0.10"},
		"oci-chart":      {url: "/charts/web", path: ".", revision: "1.1.0", want: "web-1.1.0"},
		"oci-range":      {url: "/charts/web", path: ".", revision: "1.0.*", want: "web-1.0.10"},
		"oci-plain-tar":  {url: "/plain", path: ".", revision: "latest", want: "plain"},
		"oci-with-chart": {url: "/charts", chart: "web", revision: "1.1.0", expect: refusal{"Argo CD ignores chart", "not found"}},
	} {
		t.Run(name, func(t *testing.T) {
			url := "file://" + repo
			a := app{repo: repo, path: c.path, source: join(sourceChart.text(c.chart), sourceRevision.text(c.revision)), request: requestRevision.text(c.revision)}
			if c.url != repo {
				const repository, plainHTTP field = 1, 26
				url = "oci://" + registry.Host + c.url
				a.repo, a.request = url, join(a.request, repository.of(plainHTTP.on()))
			}
			want, wantErr := argo.manifestsFor(t, fmt.Sprint(name, c.path, c.chart, c.revision), a)
			got, err := dryRun(t, repo, fmt.Sprintf("source: {repoURL: %q, path: %q, chart: %q, targetRevision: %q}", url, c.path, c.chart, c.revision))
			c.expect.check(t, err, wantErr)
			wantSame(t, got, want)
			if _, has := got["ConfigMap/"+c.want]; has != (c.want != "") {
				t.Errorf("got %v", got)
			}
		})
	}

	t.Run("values from another revision", func(t *testing.T) {
		const multipleSources, refSources, refRepo, refRevision field = 22, 23, 1, 2
		commit(t, testenv.Write(t, repo, map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}"}))
		request := join(multipleSources.on(), refSources.of(entryKey.text("$values"), entryValue.of(refRepo.of(only.text("file://"+repo)), refRevision.text("v1.1.0"))))
		_, wantErr := argo.manifestsFor(t, headOf(t, repo), app{repo: repo, path: "chart", request: request, source: sourceHelm.of(helmValueFiles.text("$values/v.yaml"))})
		_, err := dryRun(t, repo, fmt.Sprintf("sources: [{repoURL: 'file://%s', path: chart, helm: {valueFiles: [$values/v.yaml]}}, {repoURL: 'file://%[1]s', ref: values, targetRevision: v1.1.0}]", repo))
		refusal{"two revisions of one repository", "cannot reference a different revision"}.check(t, err, wantErr)
	})
}
