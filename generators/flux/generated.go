package flux

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

type generatorSpec struct {
	Sources []struct {
		key
		Alias string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name           string     `json:"name"`
		Revision       string     `json:"revision"`
		OriginRevision string     `json:"originRevision"`
		Copy           []copyStep `json:"copy"`
	} `json:"artifacts"`
}

// generatorOf returns the ArtifactGenerator that makes an ExternalArtifact.
func (e *expansion) generatorOf(artifact key) (key, bool) {
	candidates := slices.AppendSeq(slices.Collect(maps.Keys(e.standIns)), maps.Keys(e.rendered))
	candidates = slices.DeleteFunc(candidates, func(k key) bool {
		return k.Kind != kindGenerator || k.from(artifact.Namespace).Namespace != artifact.Namespace
	})
	slices.SortFunc(candidates, func(a, b key) int { return cmp.Compare(a.Name, b.Name) })
	for _, k := range candidates {
		o, _ := e.peek(k)
		made := manifest.Items(o.Data, "spec", "artifacts")
		if slices.ContainsFunc(made, func(v manifest.Value) bool { return manifest.Get(v, "name") == artifact.Name }) {
			return k.from(artifact.Namespace), true
		}
	}
	return key{}, false
}

func (e *expansion) generated(ctx context.Context, k key, chain []key) (artifact, error) {
	maker, ok := e.generatorOf(k)
	if !ok {
		return artifact{}, fmt.Errorf("%s: %w", k, missingError{key: key{kindGenerator, k.Namespace, "(one that makes " + k.Name + ")"}})
	}
	o, err := e.find(maker, false)
	if err != nil {
		return artifact{}, err
	}
	tree, err := e.assemble(ctx, o, k, chain)
	if err != nil {
		return artifact{}, fmt.Errorf("%s: %w", maker, err)
	}
	return artifact{tree, func() string { return "" }, "@" + k.Name + "/"}, nil
}

func (e *expansion) assemble(ctx context.Context, o manifest.Object, k key, chain []key) (repo.Tree, error) {
	spec, err := decodeSpec[generatorSpec](o, "commonMetadata")
	if err != nil {
		return nil, err
	}
	sources := map[string]key{}
	for _, source := range spec.Sources {
		sources["@"+source.Alias] = source.from(k.Namespace)
	}
	tree := newOverlay(nil)
	for _, made := range spec.Artifacts {
		if made.Name != k.Name {
			continue
		}
		for _, step := range made.Copy {
			step.parser = e.in.Parser
			alias, pattern, _ := strings.Cut(step.From, "/")
			source, ok := sources[alias]
			if !ok {
				return nil, fmt.Errorf("copy from %s: no source has that alias", step.From)
			}
			from, err := e.artifact(ctx, source, chain...)
			if err == nil {
				err = step.run(repo.New(from.tree), pattern, tree)
			}
			if err != nil {
				return nil, fmt.Errorf("copy from %s: %w", step.From, err)
			}
		}
	}
	return tree, nil
}
