package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/kustomize"
)

func runKustomize(args []string) error {
	var g kustomize.Generator
	flags := g.Flags()
	output := flags.StringP("output", "o", "", "write to this file, or to one file for each object in this directory")
	flags.Bool("short", false, "accepted for compatibility")
	err := flags.Parse(args)
	switch {
	case err != nil && slices.Contains(args, "build"):
		return err
	case err != nil:
	case flags.Arg(0) == "version":
		return printLine(kustomize.Version)
	case flags.Arg(0) == "build" && flags.NArg() > 2:
		return errors.New("give at most one directory")
	case flags.Arg(0) == "build":
		return withInput(cmp.Or(flags.Arg(1), "."), func(in *generators.Input) error { return buildKustomization(g, in, *output) })
	case flags.Arg(0) == "edit" && flags.Arg(1) == "set" && flags.NArg() > 3:
		if overrides, known := setting(flags.Arg(2), flags.Args()[3:]); known {
			return withInput(".", func(in *generators.Input) error {
				name, text, err := overrides.Edit(in)
				if err != nil {
					return err
				}
				return emit("/"+name, text, false)
			})
		}
	}
	return fmt.Errorf("%q %w, which has build, edit set and version", strings.Join(args, " "), errUnsupported)
}

func setting(field string, values []string) (o kustomize.Overrides, known bool) {
	o, known = map[string]kustomize.Overrides{
		"image": {Images: values}, "namespace": {Namespace: values[0]}, "nameprefix": {NamePrefix: values[0]}, "namesuffix": {NameSuffix: values[0]},
	}[field]
	return o, known
}

func buildKustomization(g kustomize.Generator, in *generators.Input, output string) error {
	files, err := g.Files(context.Background(), in)
	if err != nil {
		return err
	}
	if info, err := os.Stat(output); err != nil || !info.IsDir() {
		return emit(output, kustomize.Text(files), false)
	}
	for _, f := range files {
		err = errors.Join(err, emit(filepath.Join(output, filepath.Base(f.Name)), []byte(f.Text), false))
	}
	return err
}
