package manifest

import (
	"bytes"
	"fmt"
	"reflect"
	"testing"

	chartutil3 "helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// holdToHelm fails unless what ReadValues reads is what both versions of Helm read.
func holdToHelm(fail func(string, ...any), text []byte) (read bool) {
	got := ReadValues(text)
	if got == nil {
		return false
	}
	want3, err3 := chartutil3.ReadValues(text)
	want4, err4 := loader.LoadValues(bytes.NewReader(text))
	for _, want := range []Map{want3, want4} {
		// Only the printed form tells -0 from 0.
		if err3 != nil || err4 != nil || !reflect.DeepEqual(got, want) || fmt.Sprint(got) != fmt.Sprint(want) {
			fail("%q\n got %#v\nand Helm gives %#v, %v, %v", text, got, want, err3, err4)
		}
	}
	return true
}

func TestReadValuesReadsWhatHelmReads(t *testing.T) {
	for text, wantRead := range map[string]bool{
		"a: [1, 1.0, 1e3, 0755, 0x1F, 1_000, 9007199254740993, 18446744073709551615, 1e21, 0.1234567890123456789]\n": true,
		"a: [yes, Off, ~, null, 2024-01-02, 1.2.3, '1', {}, []]\nb:\n":                                               true,
		"# note\n---\na: |\n  text\n": true,
		"a: b\n---\n":                 true,
		"a: -0.0\n":                   false,
		"a: .inf\n":                   false,
		"1: a\n":                      false,
		"a: b\na: c\n":                false,
		"a: |\n  no final newline":    false,
		"---\n---\na: b\n":            false,
		"a: b\n---\nc: d\n":           false,
		"# only a note\n":             false,
		"- a\n":                       false,
	} {
		if read := holdToHelm(t.Errorf, []byte(text)); read != wantRead {
			t.Errorf("%q: read quickly is %v, want %v", text, read, wantRead)
		}
	}
}
