package kustomize

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Flags returns those of `kustomize build` that slipway can honour.
func (g *Generator) Flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("kustomize build", pflag.ContinueOnError)
	f.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	f.Func("load-restrictor", "LoadRestrictionsNone lets a kustomization read files above it", func(value string) error {
		g.LoadRestrictor = map[string]string{"LoadRestrictionsNone": "none", "none": "none", "LoadRestrictionsRootOnly": "rootOnly"}[value]
		if g.LoadRestrictor == "" {
			return errors.New("it must be LoadRestrictionsRootOnly or LoadRestrictionsNone")
		}
		return nil
	})
	f.Func("reorder", "legacy, or none for the order of the input", func(value string) error {
		g.reorder = krusty.ReorderOption(value)
		if g.reorder != krusty.ReorderOptionLegacy && g.reorder != krusty.ReorderOptionNone {
			return errors.New("it must be legacy or none")
		}
		return nil
	})
	f.StringVar(&g.KubeVersion, "helm-kube-version", "", "the version in a chart's .Capabilities")
	f.StringArrayVar(&g.APIVersions, "helm-api-versions", nil, "an API version for a chart's .Capabilities")
	const noEffect = "accepted for compatibility; helmCharts and ksops always work"
	f.String("helm-command", "", noEffect)
	for _, name := range []string{"enable-helm", "enable-alpha-plugins", "enable-exec"} {
		f.Bool(name, false, noEffect)
	}
	return f
}

// Edit returns the name of the kustomization file in the Input's directory, and its text with the overrides.
func (o Overrides) Edit(in *generators.Input) (name string, text []byte, err error) {
	name = cmp.Or(Find(in.Repo, in.Dir), in.Path("kustomization.yaml"))
	k, err := Read(in.Parser, in.Repo, name)
	if err == nil {
		err = o.apply(in, &k)
	}
	if err != nil {
		return "", nil, err
	}
	data, err := manifest.FromGo(k)
	return name, manifest.AppendYAML(nil, data), err
}

// Text returns files as `kustomize build` prints them.
func Text(files []File) []byte {
	texts := make([]string, len(files))
	for i, f := range files {
		texts[i] = f.Text
	}
	return []byte(strings.Join(texts, "---\n"))
}
