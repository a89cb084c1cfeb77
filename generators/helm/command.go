package helm

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/pflag"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/repo"
)

// Command is a command line of `helm template`, run in the Input's directory.
type Command struct {
	Release
	// Rebuild runs `helm dependency build` first.
	Rebuild bool
	// Read, if set, opens the files that flags name, in place of the repository.
	Read func(name string) ([]byte, error)

	values           valueFlags
	showOnly         []string
	version, repoURL string
	devel, plainHTTP bool
	passCredentials  bool
}

// Flags returns those that slipway can honour. The Release holds the defaults.
func (c *Command) Flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	f.StringVar(&c.Name, "name-template", "release-name", "the release's name")
	f.StringVarP(&c.Namespace, "namespace", "n", c.Namespace, "the release's namespace")
	f.StringVar(&c.KubeVersion, "kube-version", "", "the version in .Capabilities")
	f.StringSliceVarP(&c.APIVersions, "api-versions", "a", nil, "more API versions for .Capabilities")
	f.BoolVar(&c.IncludeCRDs, "include-crds", false, "print crds/ too")
	f.BoolVar(&c.NoHooks, "no-hooks", false, "leave hooks out")
	f.BoolVar(&c.SkipTests, "skip-tests", false, "leave tests out")
	f.BoolVar(&c.SkipSchemaValidation, "skip-schema-validation", false, "ignore values.schema.json")
	f.BoolVar(&c.IsUpgrade, "is-upgrade", false, "set .Release.IsUpgrade")
	f.StringArrayVarP(&c.showOnly, "show-only", "s", nil, "print only this template")
	f.StringVar(&c.version, "version", "", "a remote chart's version, or a range")
	f.StringVar(&c.repoURL, "repo", "", "a remote chart's repository")
	f.BoolVar(&c.devel, "devel", false, "take pre-releases too")
	f.BoolVar(&c.plainHTTP, "plain-http", false, "reach a registry without TLS")
	f.BoolVar(&c.passCredentials, "pass-credentials", false, "send the repository's login to other hosts")
	c.values.register(f)
	const noEffect = "accepted, and changes nothing in the output"
	for _, name := range strings.Fields(`debug dependency-update create-namespace skip-crds skip-refresh disable-openapi-validation
		force-update insecure insecure-skip-tls-verify hide-notes wait wait-for-jobs atomic`) {
		f.Bool(name, false, noEffect)
	}
	for _, name := range strings.Fields("kube-context kubeconfig registry-config repository-cache repository-config ca-file cert-file key-file timeout") {
		f.String(name, "", noEffect)
	}
	return f
}

// Remote returns what a chart's argument names, unless that is a path.
func (c *Command) Remote(in *generators.Input, arg string) (ref fetch.Ref, isRemote bool) {
	ref = fetch.Ref{Kind: fetch.Chart, URL: c.repoURL, Name: arg, Version: c.version, PlainHTTP: c.plainHTTP, PassCredentials: c.passCredentials}
	if c.devel && c.version == "" {
		ref.Version = ">0.0.0-0"
	}
	repository, name, hasSlash := strings.Cut(arg, "/")
	switch kind, _ := in.Repo.Kind(in.Path(arg)); {
	case c.repoURL != "":
	case strings.HasPrefix(arg, "oci://"):
		ref.URL, ref.Name = path.Split(arg)
	case IsURL(arg):
		ref = fetch.Ref{Kind: fetch.File, URL: arg, Name: path.Base(arg)}
	case kind != repo.Missing || !hasSlash || strings.Trim(repository, ".") == "":
		return ref, false
	default:
		ref.URL, ref.Name = "@"+repository, name
	}
	return ref, true
}

// Load returns the chart that an argument names, and where to place its errors.
func (c *Command) Load(ctx context.Context, in *generators.Input, arg string) (_ *chart.Chart, name string, err error) {
	if ref, isRemote := c.Remote(in, arg); isRemote {
		found, err := Fetch(ctx, in, ref)
		return found, ref.Name, err
	}
	name, _, err = in.Repo.Resolve(in.Path(arg))
	if err != nil {
		return nil, "", err
	}
	when := ifMissing
	if c.Rebuild {
		when = always
	}
	found, err := load(ctx, in, name, nil, when)
	return found, name, err
}

// Template renders, given the arguments that are no flags.
func (c *Command) Template(ctx context.Context, in *generators.Input, args []string) (_ []Document, err error) {
	switch len(args) {
	case 1:
	case 2:
		c.Name = args[0]
	default:
		return nil, errors.New("usage: helm template [NAME] CHART")
	}
	c.Values, err = c.values.merge(in, func(name string) ([]byte, error) {
		if c.Read != nil && !IsURL(name) {
			return c.Read(name)
		}
		return ReadValues(ctx, in, locate(in, name))
	})
	if err != nil {
		return nil, err
	}
	found, name, err := c.Load(ctx, in, args[len(args)-1])
	if err != nil {
		return nil, err
	}
	docs, err := Render(ctx, in, found, name, c.Release)
	if err != nil {
		return nil, err
	}
	return showOnly(docs, c.showOnly)
}

// Text returns documents as `helm template` prints them.
func Text(docs ...Document) (text []byte) {
	for _, doc := range docs {
		text = fmt.Appendf(text, "---\n# Source: %s\n%s\n", doc.Template, strings.TrimSuffix(doc.Text, "\n"))
	}
	return text
}

func showOnly(docs []Document, patterns []string) ([]Document, error) {
	if len(patterns) == 0 {
		return docs, nil
	}
	var shown []Document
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
