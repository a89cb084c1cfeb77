package align

import (
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func parse(t *testing.T, text string) manifest.Map {
	t.Helper()
	v, err := manifest.FromJSON(text)
	testenv.Must(t, err)
	return manifest.Fields(v)
}

func TestFromServer(t *testing.T) {
	const tracked = `"annotations":{"argocd.argoproj.io/tracking-id":"a","argocd.argoproj.io/installation-id":"b"}`
	const secret = `{"apiVersion":"v1","kind":"Secret",`
	const crd = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",`
	for name, c := range map[string]struct{ theirs, ours, label, want string }{
		"annotations are added":       {theirs: `{"metadata":{"name":"a",` + tracked + `}}`, ours: `{"metadata":{"name":"a"}}`},
		"null annotations are filled": {theirs: `{"metadata":{` + tracked + `}}`, ours: `{"metadata":{"annotations":null}}`},
		"a label is overwritten": {
			theirs: `{"metadata":{"labels":{"app":"web"}}}`, ours: `{"metadata":{"labels":{"app":"own"}}}`, label: "app",
		},
		"numbers are spelt in one way": {theirs: `{"a":[1,1000,1e+21]}`, ours: `{"a":[1.0,1e3,1000000000000000000000]}`},
		"stringData moves": {
			theirs: secret + `"data":{"a":"++++++++","b":"++++++++"}}`, ours: secret + `"data":{"a":"YQ=="},"stringData":{"b":"c"}}`,
		},
		"an annotation of a Secret is masked": {
			theirs: secret + `"metadata":{"annotations":{"a":"++++++++"}}}`, ours: secret + `"metadata":{"annotations":{"a":"b"}},"data":null}`,
		},
		"the legacy label is on pods too": {
			theirs: `{"spec":{"template":{"metadata":{"labels":{"` + legacyLabel + `":"a"}}}}}`,
			ours:   `{"spec":{"template":{}}}`, label: legacyLabel,
		},
		"a label that Argo CD does not set counts": {
			theirs: `{"metadata":{"labels":{"app":"web"}}}`, ours: `{"metadata":{}}`, want: `{"metadata":{"labels":{"app":"web"}}}`,
		},
		"a CRD is not tracked": {
			theirs: crd + `"metadata":{"labels":{"app":"web"}}}`, ours: crd + `"metadata":{}}`, label: "app",
			want: crd + `"metadata":{"labels":{"app":"web"}}}`,
		},
		"the keys of a Secret count": {
			theirs: secret + `"data":{"a":"++++++++","old":"++++++++"}}`, ours: secret + `"data":{"a":"YQ==","new":"YQ=="}}`,
			want: secret + `"data":{"a":"YQ==","old":""}}`,
		},
		"large integers count": {theirs: `{"a":9007199254740992}`, ours: `{"a":9007199254740993}`, want: `{"a":9007199254740992}`},
	} {
		t.Run(name, func(t *testing.T) {
			theirs, ours, want := parse(t, c.theirs), parse(t, c.ours), parse(t, c.ours)
			if c.want != "" {
				want = parse(t, c.want)
			}
			FromServer(theirs, ours, c.label)
			if !reflect.DeepEqual(theirs, want) || !reflect.DeepEqual(ours, parse(t, c.ours)) {
				t.Errorf("theirs is %v, want %v; ours is %v", theirs, want, ours)
			}
		})
	}
}

func TestVarying(t *testing.T) {
	pem := func(body string) string {
		return "-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n"
	}
	for name, c := range map[string]struct{ theirs, ours, again, want string }{
		"a word":                  {"x7", "a1", "b2", "a1"},
		"a value that is fixed":   {"old", "new", "new", "old"},
		"a line beside an edit":   {"auth = on\nsalt = x7\n", "auth = off\nsalt = a1\n", "auth = off\nsalt = a2\n", "auth = on\nsalt = a1\n"},
		"a line that we lack":     {"a\nextra=1\nsalt=x7\nb", "a\nsalt=a1\nb", "a\nsalt=b2\nb", "a\nextra=1\nsalt=a1\nb"},
		"a line that they lack":   {"a\nb\n", "a\nsalt: a1\nb\n", "a\nsalt: b2\nb\n", "a\nb\n"},
		"a line with another key": {"a\npepper: x7\n", "a\nsalt: a1\n", "a\nsalt: b2\n", "a\npepper: x7\n"},
		"a key of another length": {pem("x1\nsame\nx3"), pem("a1\nsame"), pem("b1\nsame"), pem("a1\nsame")},
		"an edit beside a key":    {pem("x1") + "auth: on\n", pem("a1"), pem("b1"), pem("a1") + "auth: on\n"},
	} {
		t.Run(name, func(t *testing.T) {
			theirs := manifest.Map{"a": c.theirs}
			changed := Varying(theirs, manifest.Map{"a": c.ours}, manifest.Map{"a": c.again}, nil)
			if theirs["a"] != c.want || (len(changed) > 0) != (c.want != c.theirs) {
				t.Errorf("got %q and the fields %v, want %q", theirs["a"], changed, c.want)
			}
		})
	}
}

func TestVaryingAddsNoFieldAndKnowsWhatChanceHides(t *testing.T) {
	theirs := parse(t, `{"coin":0}`)
	Varying(theirs, parse(t, `{"coin":1,"salt":"a"}`), parse(t, `{"coin":1,"salt":"b"}`), []manifest.Path{{{Key: "coin"}}})
	if want := parse(t, `{"coin":1}`); !reflect.DeepEqual(theirs, want) {
		t.Errorf("got %v, want %v", theirs, want)
	}
}
