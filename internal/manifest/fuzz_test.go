package manifest_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
)

// FuzzParse holds that a stream is refused by its name, or else survives being
// printed and read again.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n--- # next\nkind: List\nitems: [{kind: K, a: &x [1, 1e3, no], b: *x}]\n",
		"{\"kind\": \"K\", \"n\": 1.50}\n{\"items\": null}", "\xff\xfea\x00:\x00 \x001\x00", "a: |+\n  x\n\n...\n", "<<: {a: 1}\na: !!binary aGk=\n? [1]\n: 2",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if objects, err := (manifest.Parser{}).ParseFound("file", data); err == nil {
			// Neither may panic.
			_ = manifest.Validate(objects)
			_, _ = manifest.Dedupe(objects, "default", func(string) {})
		}
		docs, err := manifest.Parser{}.Documents("file", data)
		if err != nil && !strings.HasPrefix(err.Error(), "file") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		for _, doc := range docs {
			doc := manifest.Map{"doc": doc}
			want := manifest.AppendJSON(nil, doc)
			for _, printed := range [][]byte{manifest.AppendYAML(nil, doc), want} {
				again, err := manifest.Parser{}.Documents("output", printed)
				if err != nil && strings.Contains(err.Error(), "nesting") {
					continue // The wrapper added a level.
				}
				if err != nil || len(again) != 1 || !bytes.Equal(manifest.AppendJSON(nil, again[0]), want) {
					t.Fatalf("%s\nis read back as %v, %v", printed, again, err)
				}
			}
		}
	})
}
