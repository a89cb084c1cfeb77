package helm

import (
	"fmt"
	"testing"

	releaseutil3 "helm.sh/helm/v3/pkg/releaseutil"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/slipway/slipway/generators"
)

// White space at a document's end counts: it may be part of a block of text.
func TestSplitMatchesHelm(t *testing.T) {
	for version, split := range map[generators.HelmVersion]func(string) map[string]string{
		generators.Helm3: releaseutil3.SplitManifests,
		generators.Helm4: releaseutil.SplitManifests,
	} {
		for _, text := range []string{
			"a: |+\n  text \n\n---\nb: 2\n",
			"\n  ---\n\na: 1\n---  # note\nb: 2",
			"a: 1\n---b: 2\n---",
			"----a: 1\n",
			"a: |\n  ---\n  text\n---\n \n",
			"\u00a0a: |\r\n  text\u00a0\r\n\r\n---\r\nb: 2\r\n",
		} {
			got, want := appendSplit(nil, "t", text, version), split(text)
			if len(got) != len(want) {
				t.Fatalf("%s: %q gave %d documents, want %d", version, text, len(got), len(want))
			}
			for i, doc := range got {
				if want := want[fmt.Sprint("manifest-", i)] + "\n"; doc.Text != want {
					t.Errorf("%s: %q: document %d is %q, want %q", version, text, i, doc.Text, want)
				}
			}
		}
	}
}
