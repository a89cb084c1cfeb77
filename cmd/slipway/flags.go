package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/plugin"
)

// appFlags say which app is meant, and how to render it.
type appFlags struct {
	params           []string
	name, namespace  string
	kubeVersion      string
	apiVersions      []string
	repoRoot         string
	workDir          string
	timeout          *time.Duration
	offline, noCache bool
	// lookupClusters maps names to kubeconfig contexts.
	lookupClusters map[string]string
}

func addAppFlags(cmd *cobra.Command) *appFlags {
	a := &appFlags{lookupClusters: map[string]string{}}
	f := cmd.Flags()
	f.SortFlags = false
	f.FuncP("param", "p", "a setting, as `NAME=VALUE`; repeat it for a list, and write NAME=KEY=VALUE for a map", func(param string) error {
		if !strings.Contains(param, "=") {
			return errors.New("it must be NAME=VALUE")
		}
		a.params = append(a.params, param)
		return nil
	})
	f.StringVar(&a.name, "name", "", "the Application's name (default: the directory's)")
	f.StringVar(&a.namespace, "namespace", "", "the destination namespace (default: default)")
	f.StringVar(&a.kubeVersion, "kube-version", "", "the cluster's version, such as 1.33.2")
	f.StringSliceVar(&a.apiVersions, "api-versions", nil, "the cluster's API versions, such as monitoring.coreos.com/v1")
	f.StringVar(&a.repoRoot, "repo-root", "", "the repository's root `DIR` (default: Git's top level)")
	f.StringVar(&a.workDir, "work-dir", "", "the `DIR` to put the work directory in (default: the system's temporary directory)")
	f.Func("timeout", "stop after this `DURATION`, such as 90s (default: SLIPWAY_TIMEOUT, or 5m)", func(text string) error {
		limit, err := limit.ParseDuration(text)
		a.timeout = &limit
		return err
	})
	const lookupUsage = "let apps whose helm.lookupCluster is NAME read a context of your kubeconfig, as `NAME=CONTEXT`; repeat it for more"
	f.Func("lookup-cluster", lookupUsage, func(text string) error {
		name, context, _ := strings.Cut(text, "=")
		if name == "" || context == "" {
			return errors.New("it must be NAME=CONTEXT")
		}
		a.lookupClusters[name] = context
		return nil
	})
	f.BoolVar(&a.offline, "offline", false, "make no network connection")
	f.BoolVar(&a.noCache, "no-cache", false, "skip the render cache, and check versions and tags for new content")

	cmd.Args = cobra.MaximumNArgs(1)
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	var names []string
	for _, s := range render.Settings() {
		names = append(names, s.Name+"=")
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("param", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoSpace|cobra.ShellCompDirectiveNoFileComp)))
	return a
}

var errLookupClusterInSidecar = errors.New("--lookup-cluster cannot be given in a sidecar; list the cluster in SLIPWAY_POLICY")

func (a *appFlags) request(args []string) (render.Request, error) {
	req, err := argocd.Locate(append(args, ".")[0], a.repoRoot)
	if err != nil {
		return req, err
	}
	req.App.Policy, err = plugin.PolicyFromEnv()
	if req.App.Policy.Enforced && len(a.lookupClusters) > 0 {
		return req, errLookupClusterInSidecar
	}
	req.App.Policy.LookupClusters = a.lookupClusters
	req.App.Version, req.App.Params = plugin.Version(), a.params
	req.Host.WorkDir = a.workDir
	req.Host.Arrived = time.Now() // One time for all the apps of a dry run, so that each branch and range is resolved once.
	a.generateFlags().Apply(&req)
	return req, err
}

func (a *appFlags) generateFlags() argocd.GenerateFlags {
	return argocd.GenerateFlags{
		Params: a.params, Timeout: a.timeout, Offline: a.offline, NoCache: a.noCache,
		Env: map[string]string{
			generators.AppName: a.name, generators.AppNamespace: a.namespace,
			generators.KubeVersion: a.kubeVersion, generators.KubeAPIVersions: strings.Join(a.apiVersions, ","),
		},
	}
}

// parseGenerateFlags reads the arguments in a plugin's file with the flags of the command itself.
func parseGenerateFlags(args []string) (argocd.GenerateFlags, error) {
	cmd := &cobra.Command{}
	app := addAppFlags(cmd)
	// These change no object.
	addOutputFlag(cmd, "", manifestFormats...)
	newConsole().addFlags(cmd.Flags())
	err := cmd.ParseFlags(args)
	switch dirs := cmd.Flags().Args(); {
	case err != nil:
	case len(dirs) > 1 || len(dirs) == 1 && path.Clean(dirs[0]) != ".":
		err = errors.New("the directory must be the app's own")
	case app.repoRoot != "":
		err = errors.New("--repo-root cannot be given, as Argo CD sends the repository")
	case len(app.lookupClusters) > 0:
		err = errLookupClusterInSidecar
	}
	return app.generateFlags(), err
}

// onApp gives a command the app's flags, and has it work on the request that they make.
func onApp(cmd *cobra.Command, work func(context.Context, render.Request) ([]byte, error)) *cobra.Command {
	app := addAppFlags(cmd)
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		req, err := app.request(args)
		if err != nil {
			return err
		}
		text, err := work(cmd.Context(), req)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	})
	return cmd
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	value = strings.ToLower(value)
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

var manifestFormats = []string{string(plugin.YAML), string(plugin.List), string(plugin.JSON)}

// addChoiceFlag takes the first word for the default.
func addChoiceFlag(cmd *cobra.Command, name, shorthand, usage string, words ...string) *choice {
	c := &choice{words[0], words}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func addOutputFlag(cmd *cobra.Command, usage string, formats ...string) *choice {
	return addChoiceFlag(cmd, "output", "o", usage, formats...)
}

// addPluginsFlag returns the function that gives the paths which the flag, or else its variable, names.
func addPluginsFlag(cmd *cobra.Command) func() []string {
	const usage = "a file or directory of ConfigManagementPlugins to answer for, as `PATH`; repeat it for more (default: SLIPWAY_PLUGINS)"
	paths := cmd.Flags().StringArray("plugins", nil, usage)
	return func() []string {
		if len(*paths) == 0 {
			return filepath.SplitList(os.Getenv("SLIPWAY_PLUGINS"))
		}
		return *paths
	}
}
