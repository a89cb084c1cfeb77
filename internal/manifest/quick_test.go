package manifest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	yaml2 "go.yaml.in/yaml/v2"
	yaml3 "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

// holdToLibraries fails unless all that quick reads is what the libraries read.
func holdToLibraries(fail func(string, ...any), text []byte) (read bool) {
	got, read := readQuickly(string(text), quick{depthLeft: quickDepth})
	if !read {
		return false
	}
	holdToDocuments(fail, string(text))
	holdToHelm(fail, text)
	want, err := Parser{}.decodeWithLibrary("text", text)
	if err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		fail("%q\n got %#v\nwant %#v, %v", text, got, want, err)
	}
	portable := ReadPortable(text)
	if portable == nil || strings.Contains(string(text), "---") {
		return true
	}
	// A build writes an object as JSON. A JSON patch also reads that back first.
	node, err := kyaml.Parse(string(text))
	for pass := 0; pass < 2 && err == nil; pass++ {
		var written []byte
		written, err = node.MarshalJSON()
		want, _ = Parser{}.Documents("written", written)
		if !reflect.DeepEqual([]Value{portable}, want) {
			fail("%q\n got %#v\nand Kustomize gives %#v, %v", text, portable, want, err)
		}
		err = node.UnmarshalJSON(written)
	}
	if err != nil {
		fail("%q: Kustomize refuses it: %v", text, err)
	}
	return true
}

// holdToDocuments fails unless StringDocuments gives the values or the error that Documents gives.
func holdToDocuments(fail func(string, ...any), text string) {
	got, err := Parser{}.StringDocuments("text", text)
	want, wantErr := Parser{}.Documents("text", []byte(text))
	if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		fail("%q\n got %#v, %v\nwant %#v, %v", text, got, err, want, wantErr)
	}
}

func TestStringDocumentsCleansAndScreens(t *testing.T) {
	for _, text := range []string{
		"version https://git-lfs.github.com/spec/v1: a\n", "<<<<<<< ours: a\nb: 'c\n>>>>>>> theirs'\n", "a: <<<<<<< b\n",
		"\ufeffa: b\n", "a: |\r\n  b\r\n", "a: b\x00\n", "a: \xff\n", "a: &a [*a]\n", `{"a": 1.0}`, "",
		strings.Repeat("- ", 2000) + "a\n",
	} {
		holdToDocuments(t.Errorf, text)
	}
}

func TestQuickReadsAnEmptyLiteral(t *testing.T) {
	for _, text := range []string{
		"a: |\nb: c\n", "a: |+\n\n   \nb: c\n", "a:\n  b: |-\n\n  # note\n  c: d\n", "a:\n- |\n- b: |\n  c: |\nd: e\n",
	} {
		if !holdToLibraries(t.Errorf, []byte(text)) {
			t.Errorf("%q was left to the library", text)
		}
	}
	lines := []string{"", " ", "     ", "\t", "  \t", "# c", "   # c", "x: y", "  x: y", "    x: |", "- z", "  - |+", "z", "---"}
	for _, header := range []string{"a: |", "a: |+", "a:\n  b: |-", "a:\n- |+", "a:\n  - b: |", "a:\n  |"} {
		for _, first := range lines {
			for _, second := range lines {
				for _, third := range lines {
					holdToLibraries(t.Errorf, []byte(strings.Join([]string{header, first, second, third}, "\n")))
				}
			}
		}
	}
}

var yamlPieces = []string{
	"a", "b", "key", "é", " ", " ", "  ", "\n", "\n", "\n\n", "\n  ", "\n    ", "\t", ":", ": ", ": ", ":\n", "- ", "-", "\n- ", "#", " # c", "---", "\n---\n", "...",
	"|", "|-", "|+", "|2", "|\n  ", ">", "'", "''", `"`, `\`, `\n`, `\u00e9`, `\ud800`, "\\\n", "[", "]", "{", "}", ",", ", ", "?", "&a ", "*a", "!", "%", "<<", "=", "~",
	"0", "1", "-0", "-0.0", "07", "0x1F", "1e3", "1_0", "1.5", "1.50", ".5", "0.000001", "+1", ".inf",
	"12:30", "2024-01-02", "10Gi", "9007199254740993",
	"no", "On", "y", "true", "True", "null", "nULL", "\u0085", "\u2028", "\ufeff", "\r",
}

func drawPieces(t *rapid.T, most int) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(yamlPieces), 0, most).Draw(t, "pieces"), "")
}

func drawTree(t *rapid.T, depth int) Value {
	switch rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "type") {
	case 0:
		return rapid.SampledFrom([]Value{nil, true, 0, -12, 1.5, 1e21}).Draw(t, "scalar")
	case 1:
		return drawPieces(t, 6)
	case 2:
		// Long text makes the encoders fold lines.
		return strings.Repeat("some words ", rapid.IntRange(0, 12).Draw(t, "length")) + drawPieces(t, 3)
	case 3:
		items := []Value{}
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			items = append(items, drawTree(t, depth-1))
		}
		return items
	}
	m := Map{}
	for range rapid.IntRange(0, 3).Draw(t, "keys") {
		m["k"+drawPieces(t, 1)] = drawTree(t, depth-1)
	}
	return m
}

func TestQuickReadsWhatTheLibrariesRead(t *testing.T) {
	flow := func(v Value) ([]byte, error) {
		text, err := json.Marshal(v)
		return []byte("a: " + strings.NewReplacer(`":`, `": `, `"k`, "k", `k"`, "k").Replace(string(text))), err
	}
	read := 0
	testenv.PropertyN(t, 20_000, func(r *rapid.T) {
		encode := rapid.SampledFrom([]func(Value) ([]byte, error){yaml2.Marshal, yaml3.Marshal, flow}).Draw(r, "encoder")
		text, _ := encode(Map{"a": drawTree(r, 3), "b": drawTree(r, 1)})
		for range rapid.IntRange(0, 3).Draw(r, "edits") {
			at := rapid.IntRange(0, len(text)).Draw(r, "at")
			text = slices.Concat(text[:at], []byte(drawPieces(r, 2)), text[min(len(text), at+rapid.IntRange(0, 2).Draw(r, "cut")):])
		}
		for _, text := range [][]byte{text, []byte("a: " + drawPieces(r, 10))} {
			if holdToLibraries(r.Fatalf, text) {
				read++
			}
		}
	})
	if read < 1000 {
		t.Errorf("only %d texts were read quickly", read)
	}
}

func FuzzQuick(f *testing.F) {
	f.Add([]byte("a:\n- b: |-\n    c\n\n  d: 'e\n   f' # g\n- [1, {h: \"i\\n\"}]\n---\nj: k\n l\n"))
	f.Fuzz(func(t *testing.T, text []byte) { holdToLibraries(t.Fatalf, text) })
}

func TestQuickOnTheCorpus(t *testing.T) {
	all, read := 0, 0
	for _, dir := range filepath.SplitList(testenv.FromEnv(t, "SLIPWAY_CORPUS", "directories with charts and kustomizations")) {
		testenv.Must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
			if err != nil || !e.Type().IsRegular() || !HasExtension(name) {
				return err
			}
			text, err := os.ReadFile(name)
			all++
			if holdToLibraries(func(string, ...any) { t.Errorf("%s is read differently", name) }, text) {
				read++
			}
			return err
		}))
	}
	t.Logf("%d of %d files were read quickly", read, all)
}
