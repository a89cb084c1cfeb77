package manifest_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	yaml3 "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

var awkward = []string{
	"", " ", "\n", "\t", "\r", "---", "...", "- ", ": ", ":", " #", "#", "=", "<<", "~", "y", "No", "off", "null", "0755", "1e3", "0x1f", "1_000",
	"12:30:45", "2001-01-02", ".inf", "1Gi", "--flag", "*a", "&a", "!a", "%", "@", "`", "|", ">", "{", "[", ",", "?", "'", `"`, `\`, "a", "é", "😀",
	"\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff", strings.Repeat("long", 300),
}

var texts = rapid.OneOf(
	rapid.Map(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 5), func(parts []string) string { return strings.Join(parts, "") }),
	rapid.String(),
)

func values(depth int) *rapid.Generator[manifest.Value] {
	options := []*rapid.Generator[manifest.Value]{
		texts.AsAny(), texts.AsAny(),
		rapid.SampledFrom([]manifest.Value{nil, true, false, json.Number("0"), json.Number("-7"), json.Number("9007199254740993"), json.Number("0.1"), json.Number("1e+21"), json.Number("1.5e-7")}),
	}
	if depth > 0 {
		options = append(options, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), maps(depth-1).AsAny())
	}
	return rapid.OneOf(options...)
}

func maps(depth int) *rapid.Generator[manifest.Map] {
	return rapid.MapOfN(texts, values(depth), 0, 4)
}

// plain passes a value through encoding/json, so that types compare equal.
func plain(t *rapid.T, v manifest.Value) (out manifest.Value) {
	text, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(text, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestOutputMeansTheSameToEveryReader(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		for range 10 {
			doc := maps(3).Draw(t, "document")
			want := plain(t, doc)
			check := func(reader string, text []byte, unmarshal func([]byte, *manifest.Value) error) {
				var got manifest.Value
				if err := unmarshal(text, &got); err != nil || !reflect.DeepEqual(plain(t, got), want) {
					t.Fatalf("%s reads %#v (%v) from:\n%s", reader, got, err, text)
				}
			}
			kubectl := func(text []byte, v *manifest.Value) error { return yaml.Unmarshal(text, v) }
			asYAML, asJSON := manifest.AppendYAML(nil, doc), manifest.AppendJSON(nil, doc)
			check("YAML 1.1", asYAML, kubectl)
			check("YAML 1.2", asYAML, func(text []byte, v *manifest.Value) error { return yaml3.Unmarshal(text, v) })
			check("JSON", asJSON, func(text []byte, v *manifest.Value) error { return json.Unmarshal(text, v) })
			if !strings.Contains(string(asJSON), "longlong") { // JSON has no way to mark a long key for YAML.
				check("Argo CD, from JSON,", asJSON, kubectl)
			}
			if strings.Contains("\n"+string(asYAML), "\n---") {
				t.Fatalf("Argo CD would split this document:\n%s", asYAML)
			}
		}
	})
}

func TestTheWayAFileIsSavedMakesNoDifference(t *testing.T) {
	inUTF16 := func(s string, first, second uint) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
			out = append(out, byte(unit>>first), byte(unit>>second))
		}
		return string(out)
	}
	testenv.Property(t, func(t *rapid.T) {
		doc := manifest.Map{"data": maps(2).Draw(t, "data")}
		clean := string(manifest.AppendYAML(nil, doc))
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for _, saved := range []string{clean, crlf, "\ufeff" + clean, inUTF16(crlf, 0, 8), inUTF16(clean, 8, 0), "---\n# nothing\n--- # here\n" + clean + "...\n", string(manifest.AppendJSON(nil, doc))} {
			got, err := manifest.Parser{}.Documents("file", []byte(saved))
			if err != nil || len(got) != 1 || string(manifest.AppendYAML(nil, got[0])) != clean {
				t.Fatalf("%q gives %v, %v", saved, got, err)
			}
		}
	})
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	for _, value := range []string{
		"no", "On", "~", "0755", "0o17", "0x1F", "1_000", "1e3", "1.0", "-0.5", "12:30:45", "2001-01-02", "2001-01-02T03:04:05Z", "=", "9223372036854775807",
		"!!str 1", "{1: a, true: b, 1.5: c}", "[&a {x: 1, z: 1}, {<<: *a, x: 2}]", ">\n  a\n  b\n",
	} {
		text := []byte("v: " + value + "\n")
		want, err := yaml.YAMLToJSON(text)
		testenv.Must(t, err)
		docs, err := manifest.Parser{}.Documents("file", text)
		testenv.Must(t, err)
		if got := manifest.AppendJSON(nil, docs[0]); string(got) != string(want) {
			t.Errorf("%s is %s, and to kubectl %s", value, got, want)
		}
	}
}
