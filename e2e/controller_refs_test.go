package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// TestOrderOfRefValueFiles holds to the repo-server which file wins when globs and names overlap.
func TestOrderOfRefValueFiles(t *testing.T) {
	argo := recordedArgoCD(t)
	files := func(prefix string) map[string]string {
		return map[string]string{
			"chart/Chart.yaml":       chartFile("c"),
			"chart/templates/a.yaml": testenv.ConfigMap("a") + "data: {from: {{ .Values.from }} }",
			"env/prod.yaml":          "from: " + prefix + "prod", "env/west.yaml": "from: " + prefix + "west",
		}
	}
	own, other := newRepo(t, files("")), newRepo(t, files("other-"))
	refs := [][2]string{{"own", own}, {"values", other}, {"again", other}}
	for name, c := range map[string]struct{ entries, want string }{
		"glob":                  {"$values/env/*.yaml", "other-west"},
		"named-last":            {"$values/env/*.yaml $values/env/prod.yaml", "other-prod"},
		"named-first":           {"$values/env/west.yaml $values/env/*.yaml", "other-prod"},
		"named-twice":           {"$values/env/prod.yaml $values/env/west.yaml $values/env/prod.yaml", "other-west"},
		"two-globs":             {"$values/env/*.yaml $values/env/p*.yaml", "other-west"},
		"two-refs":              {"$values/env/west.yaml $again/env/*.yaml", "other-prod"},
		"own-named-last":        {"$own/env/*.yaml $own/env/prod.yaml", "prod"},
		"own-named-without-ref": {"../env/west.yaml $own/env/*.yaml", "prod"},
		"own-glob-without-ref":  {"$own/env/west.yaml /env/*.yaml", "prod"},
		"own-two-globs":         {"/env/*.yaml $own/env/p*.yaml", "west"},
		"two-repositories":      {"/env/west.yaml $values/env/*.yaml", "other-west"},
	} {
		t.Run(name, func(t *testing.T) {
			const multipleSources, refSources, refRepo, refRevision field = 22, 23, 1, 2
			entries := strings.Fields(c.entries)
			request := multipleSources.on()
			sources := fmt.Sprintf("{repoURL: 'file://%s', path: chart, helm: {valueFiles: [%s]}}", own, strings.Join(entries, ", "))
			for _, ref := range refs {
				target := entryValue.of(refRepo.of(only.text("file://"+ref[1])), refRevision.text("HEAD"))
				request = join(request, refSources.of(entryKey.text("$"+ref[0]), target))
				sources += fmt.Sprintf(", {repoURL: 'file://%s', ref: %s}", ref[1], ref[0])
			}
			a := app{repo: own, path: "chart", request: request, source: sourceHelm.of(helmValueFiles.text(entries...))}
			want, err := argo.manifestsFor(t, headOf(t, own)+headOf(t, other)+c.entries, a)
			testenv.Must(t, err)
			wantLeaf(t, want, "ConfigMap/a", ".data.from", strconv.Quote(c.want))

			const application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {sources: [%s]}}"
			dir := testenv.Write(t, t.TempDir(), map[string]string{"app.yaml": fmt.Sprintf(application, sources)})
			got, err := renderWith(t, own, testenv.Isolated(t), testenv.Binary(t),
				"generate", "--app", dir+"/app.yaml", "--repo-map", "file://"+other+"="+other)
			testenv.Must(t, err)
			wantSame(t, got, want)
		})
	}
}
