package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/repo"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/source"
)

// treeFlags say which Applications are meant, and where their sources are.
type treeFlags struct {
	app             *appFlags
	apps            []string
	choice          fleet.Choice
	recursive       bool
	skipUnsupported bool
	repoMap         map[string]string
	clusters        string
	argocdConfig    []string
	// crds is a flag of check alone.
	crds    []string
	secrets *choice
	plugins func() []string
	// appsFromServer means that a running Argo CD gives the apps, in place of --app.
	appsFromServer bool
}

// hasApps is false if the command is about a plain directory.
func (t *treeFlags) hasApps() bool { return len(t.apps) > 0 || t.appsFromServer }

func addTreeFlags(cmd *cobra.Command, recursive bool) *treeFlags {
	t := &treeFlags{app: addAppFlags(cmd), repoMap: map[string]string{}}
	f := cmd.Flags()
	f.StringArrayVar(&t.apps, "app", nil, "a file of Applications or ApplicationSets, a directory to search for them, or - for standard input, as `PATH`; repeat it for more")
	addPatternFlag(cmd, "only", "report only on the apps whose names match `GLOB`; repeat it for more", &t.choice.Only)
	addPatternFlag(cmd, "exclude", "leave out the apps whose names match `GLOB`; repeat it for more", &t.choice.Exclude)
	f.Func("selector", "report only on the apps that have these `LABELS`, such as env=prod,tier!=db", func(text string) error {
		selector, err := labels.Parse(text)
		if err == nil && t.choice.Selector != nil {
			requirements, _ := selector.Requirements()
			selector = t.choice.Selector.Add(requirements...)
		}
		t.choice.Selector = selector
		return err
	})
	f.BoolVar(&t.recursive, "recursive", recursive, "follow the Applications and ApplicationSets in the output")
	f.Func("repo-map", "read a repository from a directory, as `URL=DIR`; repeat it for more", func(text string) error {
		i := strings.LastIndexByte(text, '=')
		if i <= 0 || i == len(text)-1 {
			return errors.New("it must be URL=DIR")
		}
		t.repoMap[text[:i]] = text[i+1:]
		return nil
	})
	f.StringVar(&t.clusters, "clusters", "", "a `FILE` of Argo CD's cluster Secrets, for the clusters generator")
	f.StringArrayVar(&t.argocdConfig, "argocd-config", nil, "a file or directory with argocd-cm, argocd-cmd-params-cm and AppProjects, as `PATH` (default: those that the apps render)")
	t.secrets = addChoiceFlag(cmd, "secrets", "",
		"open SOPS files and run argocd-vault-plugin, or use placeholders for their values, which needs no key", "decrypt", "placeholder")
	t.plugins = addPluginsFlag(cmd)
	f.BoolVar(&t.skipUnsupported, "skip-unsupported", false,
		"accept apps that cannot be examined without a live service, another plugin, the clusters or the keys")
	return t
}

func addPatternFlag(cmd *cobra.Command, name, usage string, patterns *[]string) {
	cmd.Flags().Func(name, usage, func(pattern string) error {
		*patterns = append(*patterns, pattern)
		_, err := path.Match(pattern, "")
		return err
	})
}

// check returns a usage error for a flag that would be ignored.
func (t *treeFlags) check(cmd *cobra.Command, dirs []string) error {
	ignored, why := []string{"name", "namespace"}, "cannot go with --app, whose Application says that"
	if !t.hasApps() {
		ignored = []string{"only", "exclude", "selector", "argocd-config", "recursive", "repo-map", "clusters", "plugins", "output-dir"}
		why = "needs --app"
	} else if len(dirs) > 0 {
		return errors.New("give either a directory or --app")
	}
	if i := slices.IndexFunc(ignored, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s %s", ignored[i], why)
	}
	return nil
}

// request returns the request that the app's flags make, with --secrets applied.
func (t *treeFlags) request(dirs []string) (render.Request, error) {
	req, err := t.app.request(dirs)
	req.App.Placeholders = t.secrets.value == "placeholder"
	return req, err
}

// checkoutDirs returns the checkout under review: the current one if --repo-map leads to it, and otherwise that
// of the first --app that is in a checkout. With no such --app, the current directory is used.
func (t *treeFlags) checkoutDirs() []string {
	if t.app.repoRoot != "" {
		return []string{t.app.repoRoot}
	}
	if current := checkoutOf("."); current != "" {
		for _, dir := range t.repoMap {
			if argocd.PathIn(current, dir) == "." {
				return []string{current}
			}
		}
	}
	for _, name := range t.apps {
		if top := checkoutOf(name); top != "" {
			return []string{top}
		}
	}
	return nil
}

func checkoutOf(name string) string {
	name, _ = filepath.Abs(name) // Without a working directory, no checkout is found.
	top, err := filepath.EvalSymlinks(repo.CheckoutOf(name))
	if err != nil || top == "." {
		return ""
	}
	return top
}

// fleetOptions leaves Roots, Inputs and the fields about progress to the caller.
func (t *treeFlags) fleetOptions(dirs []string) (options fleet.Options, err error) {
	options = fleet.Options{Choice: t.choice, Recursive: t.recursive, SkipUnsupported: t.skipUnsupported, MaxSize: fleet.DefaultMaxSize}
	if t.hasApps() {
		dirs = t.checkoutDirs()
	}
	options.Base, err = t.request(dirs)
	if err != nil {
		return options, err
	}
	return options, limit.FromEnv(fleet.SizeVariable, &options.MaxSize, limit.ParseSize)
}

// open opens the files that the flags name.
func (t *treeFlags) open(sources *source.Sources, stdin io.Reader, options *fleet.Options) error {
	for _, name := range t.apps {
		root, err := sources.Root(name, stdin)
		if err != nil {
			return err
		}
		options.Roots = append(options.Roots, root)
	}
	inputs := &options.Inputs
	inputs.ParseFlags = parseGenerateFlags
	var clusters, plugins []string
	if t.clusters != "" {
		clusters = []string{t.clusters}
	}
	if t.hasApps() {
		plugins = t.plugins()
		folder, err := sources.Folder()
		if err != nil {
			return err
		}
		inputs.Folder = folder
	}
	for _, flag := range []struct {
		names []string
		into  *[]source.Input
	}{
		{clusters, &inputs.Clusters},
		{t.crds, &inputs.CRDs},
		{t.argocdConfig, &inputs.ArgoCD},
		{plugins, &inputs.Plugins},
	} {
		for _, name := range flag.names {
			input, err := sources.Input(name, stdin)
			if err != nil {
				return err
			}
			*flag.into = append(*flag.into, input)
		}
	}
	return nil
}
