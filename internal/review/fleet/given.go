package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/source"
)

// Inputs are the files in which the user describes Argo CD and its clusters.
type Inputs struct {
	// Clusters holds cluster Secrets, and CRDs holds CRDs, besides those that the apps render.
	Clusters, CRDs []source.Input
	// ArgoCD holds Argo CD's settings and projects, in place of those that the apps render.
	ArgoCD []source.Input
	// Plugins render the apps that name them. ParseFlags reads the arguments of a plugin that is slipway itself.
	Plugins    []source.Input
	ParseFlags argocd.FlagParser
}

// given is what the Inputs hold at one revision.
type given struct {
	clusters, crds, argoCD []manifest.Object
	plugins                []argocd.Plugin
	// withheld names the plugins that ask for grants which the branch under review would give itself.
	withheld []string
	// flagOf maps each file or directory of the checkout that was read to the flag that named it.
	flagOf map[string]string
	// untracked holds those that Git does not track. All that is below such a directory counts as read.
	untracked map[string]bool
}

func isSetting(o manifest.Object) bool { return argocd.IsConfig(o) || controller.Reads(o) }

// read reads the inputs at one revision of the checkout. If required is set, each must hold an object of its kind.
func (in Inputs) read(checkout repo.Tree, required bool) (g given, err error) {
	g.flagOf, g.untracked = map[string]string{}, map[string]bool{}
	var plugins []manifest.Object
	for _, flag := range []struct {
		name, holds string
		inputs      []source.Input
		wants       func(manifest.Object) bool
		into        *[]manifest.Object
	}{
		{"--clusters", "Secret labelled argocd.argoproj.io/secret-type: cluster", in.Clusters, appset.IsCluster, &g.clusters},
		{"--crds", "CustomResourceDefinition", in.CRDs, manifest.Object.IsCRD, &g.crds},
		{"--argocd-config", "argocd-cm, argocd-cmd-params-cm or AppProject", in.ArgoCD, isSetting, &g.argoCD},
		{"--plugins", "ConfigManagementPlugin", in.Plugins, argocd.HoldsPlugin, &plugins},
	} {
		for _, input := range flag.inputs {
			objects, files, err := input.Read(checkout)
			for _, name := range append(files, input.Untracked) {
				g.flagOf[name] = cmp.Or(g.flagOf[name], flag.name)
			}
			g.untracked[input.Untracked] = true
			objects = slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !flag.wants(o) })
			if err == nil && required && len(objects) == 0 {
				err = fmt.Errorf("%s: holds no %s", input.Label, flag.holds)
			}
			if err != nil {
				return g, fmt.Errorf("%s: %w", flag.name, err)
			}
			*flag.into = append(*flag.into, objects...)
		}
	}
	g.plugins, err = argocd.ParsePlugins(plugins, in.ParseFlags)
	return g, err
}

// readWorkingInputs reads the inputs in the working tree. A plugin there gets only the grants that it has at the trusted commit.
func (l *Loader) readWorkingInputs(ctx context.Context) (given, error) {
	inputs := l.options.Inputs
	g, err := inputs.read(l.sources.WorkingTree().Tree, true)
	isTracked := func(in source.Input) bool { return in.Path != "" }
	if err != nil || !slices.ContainsFunc(inputs.Plugins, isTracked) {
		return g, err
	}
	trustedCommit, err := l.sources.TrustedCommit()
	if trustedCommit == "" {
		return g, err
	}
	checkout, err := l.sources.At(ctx, trustedCommit)
	if err != nil {
		return g, err
	}
	// Plugin files that cannot be read at that commit grant nothing.
	trusted, _ := Inputs{Plugins: inputs.Plugins, ParseFlags: inputs.ParseFlags}.read(checkout.Tree, false)
	for i, p := range g.plugins {
		var withheld bool
		g.plugins[i], withheld = p.LimitedTo(trusted.plugins)
		if withheld {
			g.withheld = append(g.withheld, p.Name)
		}
	}
	return g, nil
}
