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
	"github.com/slipway/slipway/internal/testenv/sopsfile"
	"github.com/slipway/slipway/internal/textdiff"
)

func object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, fields)
}

func configMap(name, data string) string { return object("v1", "ConfigMap", name, "data: {"+data+"}") }

func secret(fields string) string { return object("v1", "Secret", "s", fields) }

func deployment(spec string) string { return object("apps/v1", "Deployment", "d", "spec: {"+spec+"}") }

const clusterCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: zones.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Zone, plural: zones}}}
`

func compare(t *testing.T, files, changes memory.Tree, options fleet.Options, ignore ...string) *diff.Report {
	t.Helper()
	before, after := fleets.LoadBoth(t, files, changes, options)
	return diff.Compare(before, after, diff.Options{Revision: "main", Ignore: ignore})
}

// outline returns a report in few words: each change with its notes and its changed lines, then the failures and warnings.
func outline(r *diff.Report) (lines []string) {
	for i, c := range slices.Concat(r.Changes, r.Unknown) {
		title := c.Action.String() + " " + c.String()
		if i >= len(r.Changes) {
			title = "maybe " + title
		}
		notes := map[string]string{
			"renamed": c.RenamedFrom, "danger": c.Danger, "immutable": strings.Join(c.Immutable, " "), "unstable": strings.Join(c.Unstable, " "),
			"ignored": strings.Join(c.Ignored, " "),
		}
		for _, name := range []string{"renamed", "danger", "immutable", "unstable", "ignored"} {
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
		lines = append(lines, fmt.Sprintf("%s, failed %s: %s", f.Effect, f.Side, f.App))
	}
	for _, gap := range r.Incomplete {
		lines = append(lines, strings.TrimSpace("incomplete: "+gap.App+" "+strings.Join(gap.Files, " ")))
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
	const syncHook = "annotations: {argocd.argoproj.io/hook: Sync}}"
	job := func(command string) string {
		return "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-}, spec: {parallelism: " + command + "}}\n"
	}
	annotated := func(annotation, selector string) string {
		return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, annotations: {" + annotation + "}}," +
			" spec: {selector: {matchLabels: {app: " + selector + "}}}}"
	}
	for name, c := range map[string]struct {
		before, after string
		// encrypted is a pattern for the keys whose values are encrypted, on both sides.
		encrypted string
		ignore    []string
		want      []string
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
			before: annotated("", "a"), after: annotated("", "b"),
			want: []string{"changed Deployment shop/d (web); immutable: spec.selector", "-app: a", "+app: b"},
		},
		"a forced object is recreated": {
			before: annotated("argocd.argoproj.io/sync-options: Force=true", "a"),
			after:  annotated("argocd.argoproj.io/sync-options: Force=true", "b"),
			want:   []string{"changed Deployment shop/d (web)", "-app: a", "+app: b"},
		},
		"writing out a default changes no immutable field": {
			before: secret(""), after: secret("type: Opaque"), encrypted: "type",
			want: []string{"changed Secret shop/s (web)", "+type: (hidden)"},
		},
		"an immutable ConfigMap, even if that is encrypted": {
			before: object("v1", "ConfigMap", "a", "immutable: true, data: {k: old}"), after: object("v1", "ConfigMap", "a", "immutable: true"),
			encrypted: "immutable",
			want:      []string{"changed ConfigMap shop/a (web); immutable: data", "-data:", "-k: old"},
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
		"a cluster-scoped custom resource loses a stray namespace": {
			before: clusterCRD + "---\n{apiVersion: example.com/v1, kind: Zone, metadata: {name: z, namespace: stray}}",
			after:  clusterCRD + "---\n{apiVersion: example.com/v1, kind: Zone, metadata: {name: z}}",
		},
		"a claim that is kept is in no danger": {
			before: "{apiVersion: v1, kind: PersistentVolumeClaim, " +
				"metadata: {name: p, annotations: {argocd.argoproj.io/sync-options: Prune=false}}}\n" + configMap("a", ""),
			after: configMap("a", ""),
			want:  []string{"deleted PersistentVolumeClaim shop/p (web); ignored: Argo CD leaves it in the cluster, because of Prune=false"},
		},
		"a hook is made anew, and is not pruned": {
			before: annotated("helm.sh/hook: pre-install", "a") + "\n" + strings.Replace(job("1"), "migrate-}", "a-, "+syncHook, 1),
			after:  annotated("helm.sh/hook: pre-install", "b"),
			want: []string{
				"deleted Job shop/a-* (web); ignored: it is a hook, so Argo CD stops running it, and does not prune it",
				"changed Deployment shop/d (web)", "-app: a", "+app: b",
			},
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
			before: configMap("a", "url: swordfish"), after: configMap("a", "url: tunafish"), encrypted: "url",
			want: []string{"changed ConfigMap shop/a (web)", "-url: (hidden)", "+url: (hidden, changed)"},
		},
		"a decrypted value changes its type": {
			before: deployment("port: 54321"), after: deployment("port: '54321'"), encrypted: "port",
			want: []string{"changed Deployment shop/d (web)", "-port: (hidden)", "+port: (hidden, changed)"},
		},
		"text cannot imitate a hidden value": {
			before: configMap("a", "k: swordfish"), after: configMap("a", "l: (hidden)"), encrypted: "^k$",
			want: []string{"changed ConfigMap shop/a (web)", "-k: (hidden)", `+l: "(hidden)"`},
		},
		"two objects whose names are secrets stay apart": {
			before: configMap("swordfish", ""), after: configMap("tunafish", ""), encrypted: "name",
			want: []string{"deleted ConfigMap shop/(hidden) (web)", "added ConfigMap shop/(hidden) (web)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := fleets.Application("web", "web")
			if c.encrypted != "" {
				encryption := sopsfile.Options{Keys: c.encrypted}
				root, c.before, c.after = fleets.ViaSlipway("web", "web"), encryption.Encrypt(c.before), encryption.Encrypt(c.after)
			}
			files := memory.Tree{fleets.Root: root, "web/all.yaml": c.before}
			wantOutline(t, compare(t, files, memory.Tree{"web/all.yaml": c.after}, fleet.Options{}, c.ignore...), c.want)
		})
	}
}

func TestApps(t *testing.T) {
	broken := testenv.ConfigMap("a") + "---\ndata: ["
	app := fleets.Application
	const onEachCluster = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set}, spec: {generators: [{clusters: {}}],
  template: {metadata: {name: 'on-{{name}}'}, spec: {destination: {name: '{{name}}'},
    source: {repoURL: "` + fleets.URL + `", path: web}}}}}`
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
			want:    []string{"changed ConfigMap shop/b (other)", "-k: old", "+k: new", "broken, failed after: web"},
		},
		"a repair": {
			start: memory.Tree{"web/a.yaml": broken}, changes: memory.Tree{"web/a.yaml": configMap("a", "")},
			want: []string{"repaired, failed before: web"},
		},
		"a broken parent's children are compared": {
			changes: memory.Tree{"apps/bad.yaml": broken, "web/a.yaml": configMap("a", "k: new")},
			want:    []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new", "broken, failed after: parent"},
		},
		"the apps of a broken root file are not called deleted": {
			changes: memory.Tree{fleets.Root: broken},
			want:    []string{"broken, failed after: root.yaml"},
		},
		"a root file is repaired, beside another change": {
			start: memory.Tree{fleets.Root: broken}, changes: memory.Tree{fleets.Root: files[fleets.Root], "web/a.yaml": configMap("a", "k: new")},
			want: []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new", "repaired, failed before: root.yaml"},
		},
		"nor are those of a cluster whose Secret is in a broken app": {
			start:   memory.Tree{"other/cluster.yaml": fleets.Cluster, "apps/set.yaml": onEachCluster},
			changes: memory.Tree{"other/b.yaml": broken},
			want:    []string{"broken, failed after: other"},
		},
		"a repaired parent's children are compared": {
			start:   memory.Tree{"apps/bad.yaml": broken},
			changes: memory.Tree{"apps/bad.yaml": "", "web/a.yaml": configMap("a", "k: new")},
			want:    []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new", "repaired, failed before: parent"},
		},
		"a failed app is removed": {
			start: memory.Tree{"other/b.yaml": broken}, changes: memory.Tree{fleets.Root: app("parent", "apps")},
			want: []string{
				"deleted Application argocd/other (root.yaml)",
				"warning: other: is removed; it failed before, so its objects are not known",
			},
		},
		"the same failure on both sides is reported once": {
			start: memory.Tree{"web/a.yaml": broken},
			want:  []string{"stillFailing, failed both: web"},
		},
		"the children of a failed parent are not called deleted": {
			changes: memory.Tree{"apps/web.yaml": broken},
			want:    []string{"broken, failed after: parent"},
		},
		"only one app": {
			changes: memory.Tree{"web/a.yaml": configMap("a", "k: new"), "other/b.yaml": broken}, only: []string{"w*"},
			want: []string{"changed ConfigMap shop/a (web)", "-k: old", "+k: new"},
		},
		"a selected app's failed parent is reported": {
			changes: memory.Tree{"apps/web.yaml": broken}, only: []string{"web"},
			want: []string{"broken, failed after: parent"},
		},
		"a change to a root file is named by the file": {
			changes: memory.Tree{fleets.Root: app("parent", "apps")},
			want:    []string{"deleted Application argocd/other (root.yaml)", "deleted ConfigMap shop/b (other)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutline(t, compare(t, files.With(c.start), c.changes, fleet.Options{Choice: fleet.Choice{Only: c.only}}), c.want)
		})
	}
}

func TestRemovingAChosenAppThatFailedIsAChange(t *testing.T) {
	files := memory.Tree{fleets.Root: fleets.Application("parent", "apps"), "apps/web.yaml": fleets.Application("web", "absent")}
	r := compare(t, files, memory.Tree{"apps/web.yaml": configMap("a", "")}, fleet.Options{Choice: fleet.Choice{Only: []string{"web"}}})
	if r.Status != diff.StatusChanged {
		t.Errorf("the status is %s", r.Status)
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
	report := diff.Compare(before, after, diff.Options{})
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
	diff.Compare(before, after, diff.Options{Ignore: []string{"k"}})
	report := diff.Compare(before, after, diff.Options{})
	wantOutline(t, report, []string{
		"changed ConfigMap shop/b (web)", "-k: old", "+k: new", "warning: web: ConfigMap shop/a: data.token differs on every render",
	})
}
