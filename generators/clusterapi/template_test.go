package clusterapi

import (
	"reflect"
	"strings"
	"testing"

	"github.com/drone/envsubst/v2"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func textOf(most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, most), func(s []string) string { return strings.Join(s, "") })
}

func TestCuttingATemplateChangesNothing(t *testing.T) {
	vars := values{"A": {text: "a/b${B}"}}
	texts := textOf(10, "${A}", "${B:=", "${A/", "${A#", "${A", "${#A}", "${A^^}", "$", "$$", "{", "}", "}", "}", "/", `\`, "é", "b", ":1", "*")
	testenv.Property(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		want, theirs := envsubst.Eval(text, vars.text)
		cut, ours := parseTemplate("t.yaml", text)
		if (ours == nil) != (theirs == nil) {
			t.Fatalf("we say %v, and the library %v", ours, theirs)
		}
		if ours == nil {
			if got, err := cut.expand(vars); err != nil || got != want {
				t.Fatalf("got %q (%v), want %q", got, err, want)
			}
		}
	})
}

// keysOf lists every key of raw data by its path, and what the fixed ones hold.
func keysOf(v manifest.Value, path string, found map[string]manifest.Value) {
	switch v := v.(type) {
	case manifest.Map:
		for key, item := range v {
			found[path+"/"+key] = nil
			if strings.HasPrefix(key, "fixed") {
				found[path+"/"+key] = item
			}
			keysOf(item, path+"/"+key, found)
		}
	case []manifest.Value:
		for _, item := range v {
			keysOf(item, path+"/-", found)
		}
	}
}

func TestAValueNeverAddsKeysOrDocuments(t *testing.T) {
	places := rapid.SampledFrom([]string{
		"v: ${A}", "v: x-${A}-${B}", `v: "${A}"`, "v: '${A}'", "v: |\n    ${A}\n    ${B}", "v: >\n    x ${A}", "v: [${A}]", `v: ["${A}", ${B}]`,
		"v: {w: ${A}, fixed: ${C:=c}}", "v:\n  - ${A}", "v: 1 # ${A}", "v: ${C:=${A}}", "v: ${A}\n  w: '${B}'",
	})
	texts := textOf(4, "x", "x", "1", " ", "\n", "\r", "\u2028", "\n  ", "\n    ", "\n---\n", "k: v", ": ", "- ", "? ", `"`, "'", `\`, " #", ", ", "[", "]", "{", "}", "*base", "&base ", "!!map ", "|", "<<")
	accepted, refused := 0, 0
	testenv.Property(t, func(t *rapid.T) {
		cut, err := parseTemplate("t.yaml", "fixed1: &base {k: v}\nspec:\n  "+places.Draw(t, "place")+"\n  fixed2: *base\nfixed3: z\n")
		if err != nil {
			t.Fatal(err)
		}
		keys := func(vars values) (map[string]manifest.Value, error) {
			pieces, err := cut.evaluate(vars)
			if err == nil {
				err = checkStructure(manifest.Parser{}, cut.source, pieces)
			}
			if err != nil {
				return nil, err
			}
			docs, err := manifest.Parser{RepeatedKey: func(m string) { t.Fatal(m) }}.Documents(cut.source, []byte(join(pieces)))
			found := map[string]manifest.Value{"documents": len(docs)}
			keysOf(docs, "", found)
			return found, err
		}
		want, err := keys(values{"A": {text: "a"}, "B": {text: "b"}})
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			got, err := keys(values{"A": {text: texts.Draw(t, "A")}, "B": {text: texts.Draw(t, "B")}})
			if err != nil {
				refused++
			} else if accepted++; !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
	if accepted < refused/10 || refused == 0 {
		t.Errorf("%d values were accepted and %d refused, which proves little", accepted, refused)
	}
}
