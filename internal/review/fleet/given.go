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
	// Folder is the checkout's .slipway/, which fills in what neither the flags nor the apps give.
	Folder source.Folder
	// Live holds objects of the Folder's kinds that came from a running Argo CD. They win over the Folder's and the rendered ones.
	Live []manifest.Object
}

// given is what the Inputs hold at one revision.
type given struct {
	clusters, crds, argoCD []manifest.Object
	plugins                []argocd.Plugin
	parseFlags             argocd.FlagParser
	folder, live           setup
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
	g.parseFlags = in.ParseFlags
	g.plugins, err = argocd.ParsePlugins(plugins, in.ParseFlags)
	if err != nil {
		return g, fmt.Errorf("--plugins: %w", err)
	}
	g.live, err = readSetup(in.Live, in.ParseFlags, g.plugins)
	if err != nil {
		return g, err
	}
	err = g.readFolder(in.Folder, checkout)
	return g, err
}

func (g *given) readFolder(folder source.Folder, checkout repo.Tree) error {
	content, err := folder.Read(checkout)
	if err != nil {
		return err
	}
	for _, name := range content.Read {
		g.flagOf[name] = cmp.Or(g.flagOf[name], "the dry run itself")
	}
	g.folder, err = readSetup(content.Objects, g.parseFlags, g.plugins)
	for _, name := range content.Skipped {
		g.folder.warnings = append(g.folder.warnings, name+": is ignored, as it holds no objects")
	}
	return err
}

// answers returns the GeneratorAnswers, the strongest first.
func (g given) answers() []manifest.Object { return slices.Concat(g.live.answers, g.folder.answers) }

// argoNamespace returns where Argo CD runs, or "" if no input says.
func (g given) argoNamespace() string {
	namespaces := func(objects []manifest.Object) (first string) {
		for _, o := range objects {
			first = cmp.Or(first, o.Namespace())
		}
		return first
	}
	described := slices.Concat(g.live.settings, g.live.clusters, g.folder.settings, g.folder.clusters)
	return cmp.Or(namespaces(g.argoCD), g.live.info.Namespace, g.folder.info.Namespace, namespaces(described))
}

// setupWarnings says what is not used of the folder, and of the plugins that the apps render.
func (s *side) setupWarnings() []string {
	warnings := slices.Concat(s.given.live.warnings, s.given.folder.warnings, s.ambiguousPlugins())
	for _, o := range s.given.folder.clusters {
		if cmp.Or(o.Namespace(), s.argoNamespace) != s.argoNamespace {
			warnings = append(warnings, fmt.Sprintf("%s: %s: is ignored, as Argo CD runs in the namespace %s", o.Source, o, s.argoNamespace))
		}
	}
	return warnings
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
