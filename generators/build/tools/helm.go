package tools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/limit"
)

func runHelm(args []string) error {
	var c helmCommand
	flags := c.flags()
	err := flags.Parse(args)
	words := append(flags.Args(), "", "")
	isDependency := slices.Contains([]string{"dependency", "dependencies", "dep"}, words[0])
	switch {
	case err != nil && slices.Contains(args, "template"):
		return err
	case err == nil && words[0] == "version":
		return c.version()
	case err == nil && words[0] == "template":
		return c.template(flags.Args()[1:])
	case err == nil && isDependency && slices.Contains([]string{"build", "update", "up"}, words[1]):
		// template finds dependencies by itself, so this only checks that it can.
		return withInput(words[2], func(in *generators.Input) error {
			_, err := helm.Load(context.Background(), in, in.Dir)
			return err
		})
	}
	return fmt.Errorf("%q %w, which has template, dependency build and version", strings.Join(args, " "), errUnsupported)
}

type helmCommand struct {
	release   helm.Release
	values    valueFlags
	showOnly  []string
	outputDir string
	short     bool
}

func (c *helmCommand) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	r := &c.release
	f.StringVar(&r.Name, "name-template", "release-name", "the release's name")
	f.StringVarP(&r.Namespace, "namespace", "n", "default", "the release's namespace")
	f.StringVar(&r.KubeVersion, "kube-version", "", "the version in .Capabilities")
	f.StringSliceVarP(&r.APIVersions, "api-versions", "a", nil, "more API versions for .Capabilities")
	f.BoolVar(&r.IncludeCRDs, "include-crds", false, "print crds/ too")
	f.BoolVar(&r.NoHooks, "no-hooks", false, "leave hooks out")
	f.BoolVar(&r.SkipTests, "skip-tests", false, "leave tests out")
	f.BoolVar(&r.SkipSchemaValidation, "skip-schema-validation", false, "ignore values.schema.json")
	f.BoolVar(&r.IsUpgrade, "is-upgrade", false, "set .Release.IsUpgrade")
	f.StringArrayVarP(&c.showOnly, "show-only", "s", nil, "print only this template")
	f.StringVar(&c.outputDir, "output-dir", "", "write one file for each template into this directory")
	f.BoolVar(&c.short, "short", false, "print only the version's number")
	c.values.register(f)
	for _, name := range []string{"debug", "dependency-update", "create-namespace", "skip-crds", "skip-refresh", "disable-openapi-validation"} {
		f.Bool(name, false, "accepted, and changes nothing in the output")
	}
	return f
}

// helmVersion returns the version that the build was given.
func helmVersion() (generators.HelmVersion, error) {
	version := generators.Helm4
	err := limit.FromEnv(generators.HelmVersionVariable, &version, generators.ParseHelmVersion)
	return version, err
}

func (c *helmCommand) version() error {
	major, err := helmVersion()
	if err != nil {
		return err
	}
	if c.short {
		return printLine(helm.Version(major))
	}
	return printLine(fmt.Sprintf("version.BuildInfo{Version:%q}", helm.Version(major)))
}

func (c *helmCommand) template(args []string) error {
	switch len(args) {
	case 1:
	case 2:
		c.release.Name = args[0]
	default:
		return errors.New("usage: helm template [NAME] CHART")
	}
	return withInput(args[len(args)-1], func(in *generators.Input) (err error) {
		c.release.Values, err = c.values.merge(in)
		if err != nil {
			return err
		}
		docs, err := helm.Template(context.Background(), in, in.Dir, c.release)
		if err == nil {
			docs, err = showOnly(docs, c.showOnly)
		}
		if err != nil {
			return err
		}
		files := map[string][]byte{}
		for _, doc := range docs {
			name := ""
			if c.outputDir != "" {
				name = filepath.Join(c.outputDir, doc.Template)
			}
			files[name] = fmt.Appendf(files[name], "---\n# Source: %s\n%s\n", doc.Template, strings.TrimSuffix(doc.Text, "\n"))
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			err = errors.Join(err, emit(name, files[name], true))
		}
		return err
	})
}

func showOnly(docs []helm.Document, patterns []string) ([]helm.Document, error) {
	if len(patterns) == 0 {
		return docs, nil
	}
	var shown []helm.Document
	for _, pattern := range patterns {
		before := len(shown)
		for _, doc := range docs {
			_, name, _ := strings.Cut(doc.Template, "/")
			if matched, _ := path.Match(pattern, name); matched {
				shown = append(shown, doc)
			}
		}
		if len(shown) == before {
			return nil, fmt.Errorf("--show-only %s: the chart renders no such template", pattern)
		}
	}
	return shown, nil
}
