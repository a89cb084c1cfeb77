package patch

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// drawPod makes a Pod or a patch for one, from so few names that the two often meet.
func drawPod(t *rapid.T, isPatch bool) manifest.Map {
	word := rapid.SampledFrom([]string{"a", "b", "c", "no", "1"})
	maybe := func(m manifest.Map, key string, value func() manifest.Value) {
		switch n := rapid.IntRange(0, 5).Draw(t, key); {
		case n > 2:
			m[key] = value()
		case n == 2 && isPatch:
			m[key] = nil
		}
	}
	text := func() manifest.Value { return word.Draw(t, "text") }
	each := func(item func(name string) manifest.Value) func() manifest.Value {
		return func() manifest.Value {
			var list []manifest.Value
			for _, name := range rapid.SliceOfNDistinct(word, 1, 4, rapid.ID).Draw(t, "names") {
				list = append(list, item(name))
			}
			return list
		}
	}
	named := func(fill func(manifest.Map)) func() manifest.Value {
		return each(func(name string) manifest.Value {
			item := manifest.Map{"name": name}
			if isPatch && rapid.IntRange(0, 4).Draw(t, "delete") == 4 {
				item[directiveKey] = directiveDelete
			} else {
				fill(item)
			}
			return item
		})
	}
	words := each(func(name string) manifest.Value { return name })
	metadata := manifest.Map{"name": "p"}
	maybe(metadata, "finalizers", words)
	spec := manifest.Map{"containers": named(func(container manifest.Map) {
		maybe(container, "image", text)
		maybe(container, "args", words)
		container["env"] = named(func(variable manifest.Map) { maybe(variable, "value", text) })()
	})()}
	maybe(spec, "priority", func() manifest.Value { return json.Number(rapid.StringMatching(`[1-9]`).Draw(t, "number")) })
	maybe(spec, "nodeSelector", func() manifest.Value { return manifest.Map{word.Draw(t, "key"): text()} })
	return manifest.Map{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
}

func TestMergeAgreesWithKustomizesLibrary(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		pod, patch := drawPod(t, false), string(manifest.AppendJSON(nil, drawPod(t, true)))
		nodes, err := patchstrategicmerge.Filter{Patch: yaml.MustParse(patch)}.Filter([]*yaml.RNode{yaml.MustParse(string(manifest.AppendJSON(nil, pod)))})
		if err != nil {
			t.Fatal(err)
		}
		want, err := manifest.Parse("want", []byte(nodes[0].MustString()))
		if err != nil {
			t.Fatal(err)
		}
		got, err := patched([]manifest.Object{{Data: pod}}, "", types.Patch{Patch: patch})
		if got != printed(want) {
			t.Fatalf("the patch %s gave\n%s%v, want\n%s", patch, got, err, printed(want))
		}
	})
}

func TestMergingTwiceChangesNoMore(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		pod, patch := drawPod(t, false), types.Patch{Patch: string(manifest.AppendJSON(nil, drawPod(t, true)))}
		once, _ := patched([]manifest.Object{{Data: runtime.DeepCopyJSONValue(pod).(manifest.Map)}}, "", patch)
		twice, err := patched([]manifest.Object{{Data: pod}}, "", patch, patch)
		if err != nil || once != twice {
			t.Fatalf("once:\n%stwice:\n%s%v", once, twice, err)
		}
	})
}
