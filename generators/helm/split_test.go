package helm

import (
	"fmt"
	"testing"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// White space at a document's end counts: it may be part of a block of text.
func TestSplitMatchesHelm(t *testing.T) {
	for _, text := range []string{
		"a: |+\n  text \n\n---\nb: 2\n",
		"\n  ---\n---\n\na: 1\n---  # note\nb: 2",
		"a: 1\n---b: 2\n---",
		"a: |\n  ---\n  text\n---\n \n",
	} {
		got, want := appendSplit(nil, "t", text), releaseutil.SplitManifests(text)
		if len(got) != len(want) {
			t.Fatalf("%q gave %d documents, want %d", text, len(got), len(want))
		}
		for i, doc := range got {
			if want := want[fmt.Sprint("manifest-", i)] + "\n"; doc.Text != want {
				t.Errorf("%q: document %d is %q, want %q", text, i, doc.Text, want)
			}
		}
	}
}
