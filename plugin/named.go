package plugin

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/repo"
)

// noteNamed keeps the files that the settings name so far. A patch file is no
// manifest even after a stronger layer has replaced the list that named it.
func (s *settings) noteNamed() {
	for _, patch := range slices.Concat(s.steps.Patches, s.kustomize.Patches) {
		if patch.Path != "" {
			s.named[patch.Path] = true
		}
	}
	for _, name := range slices.AppendSeq(slices.Clone(s.helm.ValueFiles), maps.Values(s.helm.FileParameters)) {
		s.named[helm.WithoutSecretsScheme(name)] = true
	}
	for _, name := range s.flux.Objects {
		s.named[name] = true
	}
	if s.generator == useClusterAPI {
		for _, name := range s.clusterAPI.Named() {
			s.named[name] = true
		}
	}
}

// markNamed adds those files to in.Named. Whatever reads one reports its faults.
func (s *settings) markNamed(in *generators.Input) {
	for name := range s.named {
		if name = in.Env.Expand(name); strings.Contains(name, "://") {
			continue
		}
		matches := []repo.Match{{Name: in.Path(name)}}
		if repo.IsGlob(name) {
			more, _ := in.Repo.Glob(in.Dir, name)
			matches = append(matches, more...)
		}
		for _, m := range matches {
			if resolved, _, err := in.Repo.Resolve(m.Name); err == nil {
				in.Named[resolved] = true
			}
		}
	}
}
