package appset

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/stable"
	"github.com/slipway/slipway/internal/testenv"
)

// expand returns the annotation "show" of each Application, by name.
func expand(t *testing.T, options Options, generator, name, show string) (map[string]string, error) {
	t.Helper()
	const text = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, spec: {goTemplate: true,
  generators: [%s], template: {metadata: {name: %q, annotations: {show: %q}}, spec: {destination: {}}}}}`
	sets, err := manifest.Parse("set.yaml", fmt.Appendf([]byte("---\n"), text, generator, name, show))
	testenv.Must(t, err)
	world := World{Repo: func(context.Context, string, string) (*repo.FS, error) { panic("no repository") }}
	apps, err := options.Expand(t.Context(), sets[0], world)
	shown := map[string]string{}
	for _, app := range apps {
		shown[app.Name()] = app.Text("metadata", "annotations", "show")
	}
	return shown, err
}

func list(key string, count int) string {
	var elements []string
	for i := range count {
		elements = append(elements, fmt.Sprintf("{%s: v%d}", key, i))
	}
	return "{list: {elements: [" + strings.Join(elements, ", ") + "]}}"
}

func matrix(first, second string) string {
	return "{matrix: {generators: [" + first + ", " + second + "]}}"
}

func TestRefusals(t *testing.T) {
	const clusters, values = "{clusters: {values: {a: b}}}", "{list: {elements: [{name: in-cluster, values: {a: c}}]}}"
	square := matrix(list("a", 40), list("b", 40))
	for name, c := range map[string]struct{ generator, show, want string }{
		"parameter sets":     {matrix(square, square), "", "parameter sets is over the limit of 100000"},
		"Applications":       {matrix(square, list("c", 13)), "", "Applications is over the limit of 20000"},
		"endless text":       {list("a", 1), "{{range 100000000000}}text{{end}}", "limit of 1Mi; raise it with SLIPWAY_MAX_OUTPUT_SIZE"},
		"many large apps":    {list("a", 11), `{{repeat 100000 "x"}}`, "limit of 1Mi; raise it with SLIPWAY_MAX_OUTPUT_SIZE"},
		"values in a merge":  {"{merge: {mergeKeys: [name], generators: [" + clusters + ", " + values + "]}}", "", "controller crashes"},
		"values in a matrix": {matrix(values, clusters), "", "controller crashes"},
		"any other panic":    {"{git: {directories: [{path: a}]}}", "", "the expansion crashed: no repository"},
	} {
		_, err := expand(t, Options{MaxOutput: 1 << 20}, c.generator, "{{.a}}", c.show)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

// The controller crashes only in the other order.
func TestAClustersValuesOverrideAList(t *testing.T) {
	const generator = "{merge: {mergeKeys: [name], generators: [" +
		"{list: {elements: [{name: in-cluster, values: {a: c}}]}}, {clusters: {values: {a: b}}}]}}"
	shown, err := expand(t, Options{}, generator, "app", "{{.values.a}}")
	if err != nil || shown["app"] != "b" {
		t.Errorf("got %q and %v, want b", shown, err)
	}
}

func TestKeysAndValuesAreSorted(t *testing.T) {
	const generator = "{list: {elements: [{e: 5, d: 4, c: 3, b: 2, a: 1}]}}"
	shown, err := expand(t, Options{}, generator, "app", "{{keys .}} {{values .}}")
	if want := "[a b c d e] [1 2 3 4 5]"; err != nil || shown["app"] != want {
		t.Errorf("got %q and %v, want %q", shown, err, want)
	}
}

var preview = Options{Preview: generators.Preview{Seed: stable.Key{1}, Time: time.Unix(86400, 0).UnixNano()}}

func TestAPreviewStopsTheClock(t *testing.T) {
	const show = `{{now | unixEpoch}} {{ago 0}} {{dateInZone "15:04" .a "UTC"}} {{htmlDateInZone 0 "UTC"}} {{date "2006" .a}} ` +
		`{{now | dateModify "-150m" | durationRound}}`
	shown, err := expand(t, preview, list("a", 1), "app", show)
	if want := "86400 24h0m0s 00:00 1970-01-01 1970 2h"; err != nil || shown["app"] != want {
		t.Errorf("got %q and %v, want %q", shown, err, want)
	}
}

func TestAPreviewKeepsRandomValuesWhenTheSetChanges(t *testing.T) {
	const name = "{{.a}}-{{randAlpha 8 | lower}}"
	const show = `{{randAlphaNum 9}} {{uuidv4}} {{randInt 0 99999}} {{shuffle "abcdefgh"}} {{genPrivateKey "ecdsa"}}`
	before, err := expand(t, preview, "{list: {elements: [{a: x}, {a: x}, {a: z}]}}", name, show)
	testenv.Must(t, err)
	after, err := expand(t, preview, "{list: {elements: [{a: new}, {a: x, unused: 1}, {a: x}, {a: z}]}}", name, show+" more")
	testenv.Must(t, err)
	distinct := map[string]bool{}
	for app, shown := range before {
		distinct[shown] = true
		if after[app] != shown+" more" {
			t.Errorf("%s had %q, and now has %q", app, shown, after[app])
		}
	}
	if len(distinct) != 3 {
		t.Errorf("the apps share their values: %q", before)
	}
}

func TestOutsideAPreviewValuesAreRandom(t *testing.T) {
	first, err := expand(t, Options{}, list("a", 1), "app", "{{uuidv4}}")
	testenv.Must(t, err)
	second, err := expand(t, Options{}, list("a", 1), "app", "{{uuidv4}}")
	testenv.Must(t, err)
	if first["app"] == second["app"] {
		t.Errorf("got %q twice", first["app"])
	}
}
