package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/kustomizations"
)

// kustomizeRefusals pairs kustomize's words for each mistake with slipway's.
var kustomizeRefusals = []struct{ theirs, ours string }{
	{`already registered id|produces ID conflict`, `is defined or included twice, in \S+ and \S+|already registered id`},
	{`no matches for Id|no resource matches strategic merge patch`, `no matches for Id|no resource matches strategic merge patch`},
	{`multiple matches for`, `multiple matches for`},
	{`found multiple objects`, `found multiple objects`},
	{`nothing selected by`, `nothing selected by`},
	{`does not exist; cannot merge or replace`, `does not exist; cannot merge or replace`},
	{`could not merge values|could not parse merged values`, `valuesInline does not fit`},
}

func TestKustomizeProperty(t *testing.T) {
	t.Run("v4", func(t *testing.T) { checkKustomizations(t, 45, "helm", "v4") })
	t.Run("v3", func(t *testing.T) { checkKustomizations(t, 20, "helm3", "v3") })
}

// checkKustomizations holds slipway to kustomize: the same objects in the same
// order, or a refusal for the same reason.
func checkKustomizations(t *testing.T, n int, helm, helmVersion string) {
	testenv.Need(t, "kustomize", helm)
	built, refused := 0, 0
	testenv.PropertyN(t, n, func(r *rapid.T) {
		tree := kustomizations.Draw(r, kustomizations.Options{Charts: true})
		got, want := buildBothWays(t, tree, helm, helmVersion)
		if want.Status != 0 {
			refused++
			if got.Status == 0 || !sameRefusal(got.Stderr, want.Stderr) {
				r.Fatalf("slipway: %s\nkustomize: %s\n%s", got.Stderr, want.Stderr, tree)
			}
			return
		}
		built++
		if got.Status != 0 {
			r.Fatalf("only slipway refuses: %s\n%s", got.Stderr, tree)
		}
		if difference := firstDifference(t, got.Stdout, want.Stdout); difference != "" {
			r.Fatalf("%s\n%s", difference, tree)
		}
	})
	t.Logf("%d built alike, %d refused alike", built, refused)
	if built < 2*refused {
		t.Error("too few of the inputs build")
	}
}

var managedBy = regexp.MustCompile(`(?m)(app.kubernetes.io/managed-by: kustomize-).*$`)

func buildBothWays(t *testing.T, tree kustomizations.Tree, helm, helmVersion string) (got, want testenv.Outcome) {
	t.Helper()
	root := testenv.Write(t, t.TempDir(), tree)
	got = testenv.Run(t, root, append(testenv.Isolated(t), "SLIPWAY_HELM_VERSION="+helmVersion),
		testenv.Binary(t), "generate", kustomizations.App, "--repo-root", root, "--namespace", "default")
	want = testenv.Run(t, filepath.Join(root, kustomizations.App), helmHome(t), "kustomize", "build", "--enable-helm", "--helm-command", helm)
	// The program on PATH may be another release than the linked one.
	want.Stdout = managedBy.ReplaceAllString(want.Stdout, "${1}"+kustomize.Version)
	return got, want
}

func sameRefusal(ours, theirs string) bool {
	for _, words := range kustomizeRefusals {
		if regexp.MustCompile(words.theirs).MatchString(theirs) {
			return regexp.MustCompile(words.ours).MatchString(ours)
		}
	}
	return false
}

// firstDifference compares two streams in order, and returns "" if they agree.
func firstDifference(t *testing.T, gotStream, wantStream string) string {
	t.Helper()
	got, want := objectsInOrder(t, gotStream), objectsInOrder(t, wantStream)
	if len(got) != len(want) {
		return fmt.Sprintf("got %d objects, want %d", len(got), len(want))
	}
	for i := range got {
		for _, d := range differences(got[i], want[i]) {
			return fmt.Sprintf("object %d, %s%s\n got: %s\nwant: %s", i+1, d.id, d.path, got[i][d.id][d.path], want[i][d.id][d.path])
		}
	}
	return ""
}

func objectsInOrder(t *testing.T, stream string) []objects {
	t.Helper()
	var list []objects
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(stream), 4096); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return list
		}
		testenv.Must(t, err)
		one := objects{}
		one.add(t, raw)
		if len(one) > 0 {
			list = append(list, one)
		}
	}
}

func TestKustomizeShortcutsChangeNothing(t *testing.T) {
	t.Run("batches", func(t *testing.T) { checkShortcut(t, 10, kustomizations.Options{Large: true}, "batches: used") })
	t.Run("schemas", func(t *testing.T) {
		checkShortcut(t, 50, kustomizations.Options{CRDs: true}, "building again with the CRD schemas")
	})
	t.Run("both", func(t *testing.T) { checkShortcut(t, 5, kustomizations.Options{Large: true, CRDs: true}, "batches: ") })
}

// checkShortcut wants the plain build's bytes and errors, and sign in the log for a fair share of the inputs.
func checkShortcut(t *testing.T, n int, options kustomizations.Options, sign string) {
	runs, signs := 0, 0
	debugLine := regexp.MustCompile(`(?m)^(debug|info): .*\n`)
	testenv.PropertyN(t, n, func(r *rapid.T) {
		tree := kustomizations.Draw(r, options)
		root := testenv.Write(t, t.TempDir(), tree)
		argv := uncached(t, kustomizations.App, "--repo-root", root, "--verbose")
		fast := testenv.Run(t, root, testenv.Isolated(t), argv...)
		plain := testenv.Run(t, root, append(testenv.Isolated(t), "SLIPWAY_PLAIN_KUSTOMIZE=true"), argv...)
		runs++
		if strings.Contains(fast.Stderr, sign) {
			signs++
		}
		if strings.Contains(plain.Stderr, sign) {
			r.Fatalf("the plain build took a shortcut: %s", plain.Stderr)
		}
		if fast.Status != plain.Status || debugLine.ReplaceAllString(fast.Stderr, "") != debugLine.ReplaceAllString(plain.Stderr, "") {
			r.Fatalf("fast: %s\nplain: %s\n%s", fast.Stderr, plain.Stderr, tree)
		}
		if fast.Stdout != plain.Stdout {
			r.Fatalf("%s\n%s", firstDifference(t, fast.Stdout, plain.Stdout), tree)
		}
	})
	t.Logf("%d of %d inputs logged %q", signs, runs, sign)
	if signs*6 < runs {
		t.Error("too few of the inputs test the shortcut")
	}
}
