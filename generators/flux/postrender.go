package flux

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// postRender turns a chart's output into what Flux applies. Flux adds its labels
// with Kustomize, so the output is read as YAML 1.2 even with no postRenderers.
func (e *expansion) postRender(ctx context.Context, u *unit, spec releaseSpec, docs []helm.Document) ([]manifest.Object, error) {
	var objects, untouched []manifest.Object
	// A patch keeps the quoting of the field that it replaces, so the first one needs the chart's text.
	texts := map[manifest.Identity]string{}
	for _, doc := range docs {
		if len(doc.Objects) == 0 {
			continue
		}
		first := doc.Objects[0]
		if spec.PostRenderStrategy == "nohooks" && hookOf(first) != "" {
			untouched = append(untouched, doc.Objects...)
			continue
		}
		read, text, err := e.readAsKustomize(doc)
		if err != nil {
			e.in.Warnf("%s: Flux refuses %s, as Kustomize cannot read it; look for a repeated key, or a key that is not a string", first.Source, first)
			read = doc.Objects
		}
		for _, o := range read {
			o.Lenient = true
			objects = append(objects, o)
			texts[o.Identity(u.namespace)] = text
		}
	}
	objects, err := manifest.Dedupe(objects, u.namespace, e.in.Warn)
	if err != nil {
		return nil, err
	}
	for i, renderer := range spec.PostRenderers {
		if renderer.Kustomize == nil {
			continue
		}
		objects, err = e.runPostRenderer(ctx, u, *renderer.Kustomize, objects, texts)
		if err != nil {
			return nil, fmt.Errorf("spec.postRenderers[%d]: %w", i, err)
		}
		texts = nil
	}
	all := slices.DeleteFunc(slices.Concat(objects, untouched), spec.isDisabled)
	// Labels that are no map would be lost below.
	if err := manifest.Validate(all); err != nil {
		return nil, err
	}
	for _, o := range objects {
		if len(manifest.Fields(o.Data, "metadata", "annotations")) == 0 {
			delete(manifest.Fields(o.Data, "metadata"), "annotations") // As Kustomize does.
		}
		spec.CommonMetadata.apply(o)
		labelOwner(o, helmGroup, u.key)
	}
	return manifest.Dedupe(all, u.namespace, e.in.Warn)
}

// readAsKustomize returns a document's objects, and its text if it holds just one.
func (e *expansion) readAsKustomize(doc helm.Document) (objects []manifest.Object, text string, err error) {
	// The last newline is not the chart's, and would show in a block of text.
	nodes, err := kio.FromBytes([]byte(strings.TrimSuffix(doc.Text, "\n")))
	if err != nil {
		return nil, "", err
	}
	for _, node := range nodes {
		data, err := node.MarshalJSON()
		if err != nil {
			return nil, "", err
		}
		read, err := e.in.Parser.Parse(doc.Objects[0].Source, data)
		if err != nil {
			return nil, "", err
		}
		objects = append(objects, read...)
	}
	if len(objects) == 1 {
		text, err = kio.StringAll(nodes)
	}
	return objects, text, err
}

func (e *expansion) runPostRenderer(ctx context.Context, u *unit, changes edits, objects []manifest.Object, texts map[manifest.Identity]string) ([]manifest.Object, error) {
	const output = "chart-output.yaml"
	var stream strings.Builder
	for _, o := range objects {
		text := texts[o.Identity(u.namespace)]
		if text == "" {
			// This is how Kustomize writes an object.
			data, err := yaml.JSONToYAML(manifest.AppendJSON(nil, o.Data))
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", o.Source, o, err)
			}
			text = string(data)
		}
		stream.WriteString("---\n" + text)
	}
	k := types.Kustomization{Resources: []string{output}}
	changes.addPatches(&k)
	// Unlike a Kustomization's, entries for one image are applied in turn, not merged.
	for _, image := range changes.Images {
		k.Images = append(k.Images, types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest})
	}
	tree := newOverlay(nil)
	tree.write(output, []byte(stream.String()))
	if err := writeKustomization(tree, "kustomization.yaml", k); err != nil {
		return nil, err
	}
	objects, err := kustomize.BuildAsFlux(ctx, e.in.At(repo.New(tree), "."))
	for i := range objects {
		objects[i].Source = u.object.Source
	}
	return objects, err
}
