package policy

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/stable"
)

// SeedVariable names the file with the seed for helm.stable.
const SeedVariable = "SLIPWAY_SEED_FILE"

// Seed reads the operator's seed. There is no default, as others could know that.
func Seed(p Policy) (stable.Key, error) {
	if p.SeedFile == "" {
		return stable.Key{}, fmt.Errorf("needs a seed; the operator must set %s to a secret file of at least %d random bytes",
			SeedVariable, stable.MinSeed)
	}
	content, err := os.ReadFile(p.SeedFile)
	if err != nil {
		return stable.Key{}, fmt.Errorf("%s: %w", SeedVariable, err)
	}
	seed, err := stable.ParseSeed(content)
	if err != nil {
		return seed, fmt.Errorf("%s: %s %w", SeedVariable, p.SeedFile, err)
	}
	return seed, nil
}

// Seed returns the operator's seed, if the project is known.
func (p *Project) Seed() (stable.Key, error) {
	// With a guess at the project, every value would change when an upgraded Argo CD sends the real name.
	if p.policy.Enforced && p.name == "" {
		return stable.Key{}, errors.New("needs the project's name, and this Argo CD does not send " + generators.ProjectName)
	}
	return Seed(p.policy)
}

// Cluster returns the way to a cluster that the project may read.
func (p *Project) Cluster(name string) (lookup.Kubeconfig, error) {
	if context, granted := p.policy.LookupClusters[name]; granted && !p.policy.Enforced {
		return lookup.Kubeconfig{Context: context}, nil
	}
	rules, err := p.rules()
	if err != nil {
		return lookup.Kubeconfig{}, err
	}
	clusters := rules.project(p.name).Clusters
	if file, granted := clusters[name]; granted {
		return lookup.Kubeconfig{File: rules.place(file)}, nil
	}
	var message string
	switch {
	case !p.policy.Enforced:
		message = fmt.Sprintf("the cluster %q is unknown; to let apps read one of your own clusters, "+
			"give --lookup-cluster NAME=CONTEXT", name)
	case len(clusters) == 0:
		message = fmt.Sprintf("the cluster %q is unknown, as SLIPWAY_POLICY gives the project %q no clusters", name, p.name)
	default:
		message = fmt.Sprintf("the cluster %q is unknown, as SLIPWAY_POLICY gives the project %q only %s",
			name, p.name, strings.Join(slices.Sorted(maps.Keys(clusters)), ", "))
	}
	return lookup.Kubeconfig{}, cause.Reword(lookup.ErrNotGranted, message)
}
