package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
	"github.com/slipway/slipway/internal/textdiff"
)

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, fields)
}

func configMap(name, data string) string { return object("v1", "ConfigMap", name, "data: {"+data+"}") }

func secret(fields string) string { return object("v1", "Secret", "s", fields) }

func deployment(spec string) string { return object("apps/v1", "Deployment", "d", "spec: {"+spec+"}") }

func compare(t *testing.T, files, changes memory.Tree, options fleet.Options, ignore ...string) *diff.Report {
	t.Helper()
	before, after := fleets.LoadBoth(t, files, changes, options)
	report, err := diff.Compare(before, after, diff.Options{Revision: "main", Ignore: ignore})
	testenv.Must(t, err)
	return report
}

// outline returns a report in few words: each change with its notes and its changed lines, then the failures and warnings.
func outline(r *diff.Report) (lines []string) {
	for _, c := range r.Changes {
		title := c.Action.String() + " " + c.String()
		notes := map[string]string{
			"renamed": c.RenamedFrom, "danger": c.Danger, "immutable": strings.Join(c.Immutable, " "), "unstable": strings.Join(c.Unstable, " "),
		}
		for _, name := range []string{"renamed", "danger", "immutable", "unstable"} {
			if notes[name] != "" {
				title += "; " + name + ": " + notes[name]
			}
		}
		for _, image := range c.Images {
			title += "; image: " + image.From + " to " + image.To
		}
		lines = append(lines, title)
		for _, line := range c.Lines {
			if c.Action == diff.Changed && line.Op != textdiff.Keep {
				lines = append(lines, string(line.Op)+strings.TrimSpace(line.Text))
			}
		}
	}
	for _, f := range r.Failures {
		lines = append(lines, fmt.Sprintf("failed %s: %s", f.Side, f.App))
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	return lines
}

func wantOutline(t *testing.T, r *diff.Report, want []string) {
	t.Helper()
	if got := outline(r); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestObjects(t *testing.T) {
	job := func(command string) string {
		return "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-}, spec: {parallelism: " + command + "}}\n"
	}
	annotated := func(annotation, selector string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, annotations: {" + annotation + "}}," +
			" spec: {selector: " + selector + "}}"
	}
	for name, c := range map[string]struct {
		before, after string
		// secrets is what the app decrypts, on both sides.
		secrets string
		ignore  []string
		want    []string
	}{
		"the order of objects and keys does not matter": {
			before: configMap("a", "k: v, l: w") + configMap("b", ""), after: configMap("b", "") + configMap("a", "l: w, k: v"),
		},
		"deletions come first": {
			before: configMap("a", "k: old") + object("v1", "Namespace", "team", ""), after: configMap("b", "") + configMap("a", "k: new"),
			want: []string{
				"deleted Namespace team (web); danger: this deletes everything in the namespace",
				"changed ConfigMap shop/a (web)", "-k: old", "+k: new", "added ConfigMap shop/b (web)",
			},
		},
		"a new content hash is a rename": {
			before: configMap("a-2456789bcd", "k: old"), after: configMap("a-fghkmt2456", "k: new"),
			want: []string{"changed ConfigMap shop/a-fghkmt2456 (web); renamed: a-2456789bcd", "-k: old", "+k: new"},
		},
		"objects with a generateName are matched in order": {
			before: job("1") + job("2"), after: job("1") + job("3"),
			want: []string{"changed Job shop/migrate-* (web)", "-parallelism: 2", "+parallelism: 3"},
		},
		"an image is found by its container's name": {
			before: deployment("containers: [{name: web, image: web:1}]"),
			after:  deployment("containers: [{name: proxy, image: proxy:1}, {name: web, image: web:2}]"),
			want: []string{
				"changed Deployment shop/d (web); image: web:1 to web:2", "-- image: web:1", "+- image: proxy:1", "+name: proxy", "+- image: web:2",
			},
		},
		"a selector is immutable": {
			before: deployment("selector: a"), after: deployment("selector: b"),
			want: []string{"changed Deployment shop/d (web); immutable: spec.selector", "-selector: a", "+selector: b"},
		},
		"a forced object is recreated": {
			before:  annotated("argocd.argoproj.io/sync-options: Force=true", "a"),
			after:   annotated("argocd.argoproj.io/sync-options: Force=true", "b"),
			secrets: "true",
			want:    []string{"changed Deployment shop/d (web)", "-selector: a", "+selector: b"},
		},
		"writing out a default changes no immutable field": {
			before: secret(""), after: secret("type: Opaque"), secrets: "Opaque",
			want: []string{"changed Secret shop/s (web)", "+type: (hidden)"},
		},
		"an immutable ConfigMap, even if a secret spells true": {
			before: object("v1", "ConfigMap", "a", "immutable: true, data: {k: old}"), after: object("v1", "ConfigMap", "a", "immutable: true"),
			secrets: "true",
			want:    []string{"changed ConfigMap shop/a (web); immutable: data", "-data:", "-k: old"},
		},
		"the rules still apply where secrets spell the names of fields": {
			before:  deployment("selector: a, image: 'web:1', labels: {chart: one}"),
			after:   deployment("selector: b, image: 'web:2', labels: {chart: two}"),
			secrets: "apps\n\ndata\n\nimage\n\nselector\n\nchart", ignore: []string{"labels.chart"},
			want: []string{
				"changed Deployment shop/d (web); immutable: spec.selector; image: web:1 to web:2",
				"-(hidden): web:1", "-(hidden): a", "+(hidden): web:2", "+(hidden): b",
			},
		},
		"an ignored field": {
			before: configMap("a", "build.id: '1', k: old"), after: configMap("a", "build.id: '2', k: new"), ignore: []string{"data.build.*"},
			want: []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new"},
		},
		"a map that only held ignored fields": {
			before: object("v1", "ConfigMap", "a", ""), after: configMap("a", "id: '2'"), ignore: []string{"id"},
		},
		"a random field beside a real change": {
			before: configMap("a", "token: RANDOM, k: old"), after: configMap("a", "token: RANDOM, k: new"),
			want: []string{"changed ConfigMap shop/a (web); unstable: data.token", "-k: old", "+k: new"},
		},
		"only a random field": {
			before: configMap("a", "token: RANDOM"), after: "# A comment.\n" + configMap("a", "token: RANDOM"),
			want: []string{"warning: web: ConfigMap shop/a: data.token differs on every render"},
		},
		"a Secret shows which keys changed": {
			before: secret("stringData: {same: a, other: b, gone: c}"), after: secret("stringData: {same: a, other: x, new: d}"),
			want: []string{
				"changed Secret shop/s (web)", `-gone: "(hidden)"`, `-other: "(hidden)"`, `+new: "(hidden)"`, `+other: "(hidden, changed)"`,
			},
		},
		"a malformed Secret": {
			before: secret("stringData: one"), after: secret("stringData: two"),
			want: []string{
				"changed Secret shop/s (web)", `-stringData: "(hidden)"`, `+stringData: "(hidden, changed)"`,
				"warning: web: web/all.yaml: Secret/s: stringData is a string, not a map",
			},
		},
		"a decrypted value": {
			before: configMap("a", "url: 'db://swordfish@host'"),
			after:  configMap("a", "url: 'db://tunafish@host'"), secrets: "swordfish\n\ntunafish",
			want: []string{"changed ConfigMap shop/a (web)", "-url: db://(hidden)@host", "+url: db://(hidden, changed)@host"},
		},
		"a decrypted value changes its type": {
			before: deployment("port: 54321"), after: deployment("port: '54321'"), secrets: "54321",
			want: []string{"changed Deployment shop/d (web)", "-port: (hidden)", "+port: (hidden, changed)"},
		},
		"text cannot imitate a hidden value": {
			before: configMap("a", "k: swordfish"), after: configMap("a", "k: (hidden)"), secrets: "swordfish",
			want: []string{"changed ConfigMap shop/a (web)", "-k: (hidden)", `+k: "(hidden)"`},
		},
		"two objects whose names are secrets stay apart": {
			before: configMap("swordfish", ""), after: configMap("tunafish", ""), secrets: "swordfish\n\ntunafish",
			want: []string{"deleted ConfigMap shop/(hidden) (web)", "added ConfigMap shop/(hidden) (web)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := memory.Tree{fleets.Root: fleets.Application("web", "web"), "web/all.yaml": c.before}
			files = files.With(memory.Tree{"web/secrets.txt": c.secrets})
			wantOutline(t, compare(t, files, memory.Tree{"web/all.yaml": c.after}, fleet.Options{}, c.ignore...), c.want)
		})
	}
}

func TestApps(t *testing.T) {
	broken := testenv.ConfigMap("a") + "---\ndata: ["
	app := fleets.Application
	files := memory.Tree{
		fleets.Root:     app("parent", "apps") + app("other", "other"),
		"apps/web.yaml": app("web", "web"),
		"web/a.yaml":    configMap("a", "k: old"),
		"other/b.yaml":  configMap("b", "k: old"),
	}
	for name, c := range map[string]struct {
		// start is applied to both sides.
		start, changes memory.Tree
		only           []string
		want           []string
	}{
		"no change": {},
		"a child is removed with its objects": {
			changes: memory.Tree{"apps/web.yaml": configMap("rest", "")},
			want:    []string{"deleted Application argocd/web (parent)", "deleted ConfigMap shop/a (web)", "added ConfigMap shop/rest (parent)"},
		},
		"a failure does not keep other apps from being compared": {
			changes: memory.Tree{"web/a.yaml": broken, "other/b.yaml": configMap("b", "k: new")},
			want:    []string{"changed ConfigMap shop/b (other)", "-k: old", "+k: new", "failed after: web"},
		},
		"a repair": {
			start: memory.Tree{"web/a.yaml": broken}, changes: memory.Tree{"web/a.yaml": configMap("a", "")},
			want: []string{"failed before: web"},
		},
		"the same failure on both sides is reported once": {
			start: memory.Tree{"web/a.yaml": broken},
			want:  []string{"failed both: web"},
		},
		"the children of a failed parent are not called deleted": {
			changes: memory.Tree{"apps/web.yaml": broken},
			want:    []string{"failed after: parent", "warning: web: is not compared, as what defines it could not be rendered on one side"},
		},
		"only one app": {
			changes: memory.Tree{"web/a.yaml": configMap("a", "k: new"), "other/b.yaml": broken}, only: []string{"w*"},
			want: []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new"},
		},
		"a selected app's failed parent is reported": {
			changes: memory.Tree{"apps/web.yaml": broken}, only: []string{"web"},
			want: []string{"failed after: parent", "warning: web: is not compared, as what defines it could not be rendered on one side"},
		},
		"a change to a root file is named by the file": {
			changes: memory.Tree{fleets.Root: app("parent", "apps")},
			want:    []string{"deleted Application argocd/other (root.yaml)", "deleted ConfigMap shop/b (other)"},
		},
		"a manifest that no app reads": {
			changes: memory.Tree{"stray/c.yaml": testenv.ConfigMap("c"), "stray/README.md": "Notes."},
			want:    []string{"warning: stray/c.yaml changed, but no app reads it"},
		},
		"an encrypted value that is in no object": {
			start:   memory.Tree{"web/placeholders.txt": "web/secrets.yaml: debug=one"},
			changes: memory.Tree{"web/placeholders.txt": "web/secrets.yaml: debug=two"},
			want:    []string{"changed encrypted file web/secrets.yaml (web)", "-debug: (hidden)", "+debug: (hidden, changed)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutline(t, compare(t, files.With(c.start), c.changes, fleet.Options{Only: c.only}), c.want)
		})
	}
}

func TestAppsOfOneNameAreMatchedByWhereTheyAreDefined(t *testing.T) {
	files := memory.Tree{
		"installs/east.yaml": fleets.Application("web", "east"), "east/a.yaml": configMap("a", "k: east"),
		"installs/west.yaml": fleets.Application("web", "west"), "west/a.yaml": configMap("a", "k: west"),
	}
	options := fleet.Options{Roots: []source.Root{{Path: "installs"}}}
	wantOutline(t, compare(t, files, memory.Tree{"installs/east.yaml": ""}, options), []string{
		"deleted Application argocd/web (installs/east.yaml)", "deleted ConfigMap shop/a (web in installs/east.yaml)",
	})
}

func TestSwitchingBetweenTwoRandomValuesIsAChange(t *testing.T) {
	chart := func(chosen string) string {
		return "{{ $x := randAlpha 9 }}{{ $y := randAlpha 9 }}\n" + configMap("a", "a: '{{ $x }}', b: '{{ $y }}', c: '{{ "+chosen+" }}'")
	}
	files := memory.Tree{
		fleets.Root:      fleets.Application("web", "web"),
		"web/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "web/templates/a.yaml": chart("$x"),
	}
	var options fleet.Options
	options.Base.App.Preview = render.NewPreview()
	before, after := fleets.LoadBoth(t, files, memory.Tree{"web/templates/a.yaml": chart("$y")}, options)
	report, err := diff.Compare(before, after, diff.Options{})
	testenv.Must(t, err)
	if len(report.Changes) != 1 || strings.Count(report.Changes[0].Diff, "\n+") != 1 || !strings.Contains(report.Changes[0].Diff, "\n+  c: ") {
		t.Errorf("want a change of data.c alone, got %+v", report.Changes)
	}
}

func TestComparingChangesNeitherFleet(t *testing.T) {
	files := memory.Tree{
		fleets.Root: fleets.Application("web", "web"), "web/a.yaml": configMap("a", "token: RANDOM") + configMap("b", "k: old"),
	}
	changes := memory.Tree{"web/a.yaml": configMap("a", "token: RANDOM") + configMap("b", "k: new")}
	before, after := fleets.LoadBoth(t, files, changes, fleet.Options{})
	_, err := diff.Compare(before, after, diff.Options{Ignore: []string{"k"}})
	testenv.Must(t, err)
	report, err := diff.Compare(before, after, diff.Options{})
	testenv.Must(t, err)
	wantOutline(t, report, []string{
		"changed ConfigMap shop/b (web)", "-k: old", "+k: new", "warning: web: ConfigMap shop/a: data.token differs on every render",
	})
}
