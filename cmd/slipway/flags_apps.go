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

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/git"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/review/fleet"
)

// treeFlags say which Applications are meant, and where their sources are.
type treeFlags struct {
	app             *appFlags
	apps, only      []string
	recursive       bool
	skipUnsupported bool
	repoMap         map[string]string
	clusters        string
	argocdConfig    []string
	secrets         *choice
	plugins         func() ([]argocd.Plugin, error)
}

func addTreeFlags(cmd *cobra.Command, recursive bool) *treeFlags {
	t := &treeFlags{app: addAppFlags(cmd), repoMap: map[string]string{}}
	f := cmd.Flags()
	f.StringArrayVar(&t.apps, "app", nil, "a file of Applications or ApplicationSets, a directory to search for them, or - for standard input, as `PATH`; repeat it for more")
	f.Func("only", "report only on the apps whose names match `GLOB`; repeat it for more", func(pattern string) error {
		t.only = append(t.only, pattern)
		_, err := path.Match(pattern, "")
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
	t.secrets = addChoiceFlag(cmd, "secrets", "", "open SOPS files, or replace their values by placeholders, which needs no key", "decrypt", "placeholder")
	t.plugins = addPluginsFlag(cmd)
	f.BoolVar(&t.skipUnsupported, "skip-unsupported", false, "accept apps that need a live service or another plugin")
	return t
}

// check returns a usage error for a flag that would be ignored.
func (t *treeFlags) check(cmd *cobra.Command, dirs []string) error {
	ignored, why := []string{"name", "namespace"}, "cannot go with --app, whose Application says that"
	if len(t.apps) == 0 {
		ignored, why = []string{"only", "argocd-config", "recursive", "repo-map", "clusters", "plugins", "skip-unsupported", "output-dir"}, "needs --app"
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

// checkoutDirs returns the checkout of the first --app that is in a checkout. With no such --app, the current directory is used.
func (t *treeFlags) checkoutDirs() []string {
	if t.app.repoRoot != "" {
		return []string{t.app.repoRoot}
	}
	for _, name := range t.apps {
		if name, _ := filepath.Abs(name); git.Top(name) != "" {
			return []string{git.Top(name)}
		}
	}
	return nil
}

// fleetOptions reads the files that the flags name. It leaves Roots and the fields about progress to the caller.
func (t *treeFlags) fleetOptions(cmd *cobra.Command, dirs []string) (options fleet.Options, err error) {
	options = fleet.Options{Only: t.only, Recursive: t.recursive, SkipUnsupported: t.skipUnsupported}
	if len(t.apps) > 0 {
		dirs = t.checkoutDirs()
		options.Plugins, err = t.plugins()
		if err != nil {
			return options, err
		}
	}
	options.Base, err = t.request(dirs)
	if err != nil {
		return options, err
	}
	if t.clusters != "" {
		options.Clusters, err = readClusters(cmd, t.clusters)
		if err != nil {
			return options, err
		}
	}
	isSetting := func(o manifest.Object) bool { return argocd.IsConfig(o) || argocd.IsProject(o) }
	options.ArgoCD, err = readObjects(t.argocdConfig, "argocd-cm, argocd-cmd-params-cm or AppProject", isSetting)
	return options, err
}

// readObjects returns the wanted objects in files and directories, each of which must hold such an object.
func readObjects(paths []string, what string, wanted func(manifest.Object) bool) (all []manifest.Object, err error) {
	for _, name := range paths {
		objects, err := argocd.ReadObjects(name)
		if err != nil {
			return nil, err
		}
		objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return !wanted(o) })
		if len(objects) == 0 {
			return nil, fmt.Errorf("%s: holds no %s", name, what)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func readClusters(cmd *cobra.Command, name string) ([]manifest.Object, error) {
	const what = "Secret labelled argocd.argoproj.io/secret-type: cluster"
	if name != "-" {
		return readObjects([]string{name}, what, appset.IsCluster)
	}
	data, err := io.ReadAll(cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Parse(name, data)
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return !appset.IsCluster(o) })
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s: holds no %s", name, what)
	}
	return objects, err
}
