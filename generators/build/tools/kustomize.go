package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/kustomize"
)

func runKustomize(args []string) error {
	if len(args) > 0 && args[0] == "version" {
		return printLine(kustomize.Version)
	}
	if len(args) == 0 || args[0] != "build" {
		return fmt.Errorf("%q %w, which has build and version", strings.Join(args, " "), errUnsupported)
	}
	flags := pflag.NewFlagSet("kustomize build", pflag.ContinueOnError)
	output := flags.StringP("output", "o", "", "write to this file, or to one file for each object in this directory")
	restrictor := flags.String("load-restrictor", "LoadRestrictionsRootOnly", "LoadRestrictionsNone lets a kustomization read files above it")
	flags.Bool("enable-helm", false, "accepted for compatibility; helmCharts always works")
	var g kustomize.Generator
	flags.StringVar(&g.KubeVersion, "helm-kube-version", "", "the version in a chart's .Capabilities")
	flags.StringArrayVar(&g.APIVersions, "helm-api-versions", nil, "an API version for a chart's .Capabilities")
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if flags.NArg() > 1 {
		return errors.New("give at most one directory")
	}
	switch *restrictor {
	case "LoadRestrictionsNone":
		g.LoadRestrictor = "none"
	case "LoadRestrictionsRootOnly":
	default:
		return fmt.Errorf("--load-restrictor %s: it must be LoadRestrictionsRootOnly or LoadRestrictionsNone", *restrictor)
	}
	return withInput(cmp.Or(flags.Arg(0), "."), func(in *generators.Input) error {
		files, err := g.Files(context.Background(), in)
		if err != nil {
			return err
		}
		info, statErr := os.Stat(*output)
		var texts []string
		for _, f := range files {
			texts = append(texts, f.Text)
			if statErr == nil && info.IsDir() {
				err = errors.Join(err, emit(filepath.Join(*output, filepath.Base(f.Name)), []byte(f.Text), false))
			}
		}
		if statErr == nil && info.IsDir() {
			return err
		}
		return emit(*output, []byte(strings.Join(texts, "---\n")), false)
	})
}
