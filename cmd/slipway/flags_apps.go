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
	"github.com/slipway/slipway/internal/review"
)

// treeFlags say which Applications are meant, and where their sources are.
type treeFlags struct {
	*appFlags
	options      review.Options
	clusters     string
	argocdConfig []string
	secrets      *choice
	plugins      func() ([]argocd.Plugin, error)
}

func addTreeFlags(cmd *cobra.Command, recursive bool) *treeFlags {
	t := &treeFlags{appFlags: addAppFlags(cmd), options: review.Options{RepoMap: map[string]string{}}}
	f := cmd.Flags()
	f.StringArrayVar(&t.options.Apps, "app", nil, "a file of Applications or ApplicationSets, a directory to search for them, or - for standard input, as `PATH`; repeat it for more")
	f.Func("only", "report only on the apps whose names match `GLOB`; repeat it for more", func(pattern string) error {
		t.options.Only = append(t.options.Only, pattern)
		_, err := path.Match(pattern, "")
		return err
	})
	f.BoolVar(&t.options.Recursive, "recursive", recursive, "follow the Applications and ApplicationSets in the output")
	f.Func("repo-map", "read a repository from a directory, as `URL=DIR`; repeat it for more", func(text string) error {
		i := strings.LastIndexByte(text, '=')
		if i <= 0 || i == len(text)-1 {
			return errors.New("it must be URL=DIR")
		}
		t.options.RepoMap[text[:i]] = text[i+1:]
		return nil
	})
	f.StringVar(&t.clusters, "clusters", "", "a `FILE` of Argo CD's cluster Secrets, for the clusters generator")
	f.StringArrayVar(&t.argocdConfig, "argocd-config", nil, "a file or directory with argocd-cm, argocd-cmd-params-cm and AppProjects, as `PATH` (default: those that the apps render)")
	t.secrets = addChoiceFlag(cmd, "secrets", "", "open SOPS files, or give their values stand-ins, which needs no key", "decrypt", "placeholder")
	t.plugins = addPluginsFlag(cmd)
	f.BoolVar(&t.options.SkipUnsupported, "skip-unsupported", false, "accept apps that need a live service or another plugin")
	return t
}

// check refuses flags that would be ignored. Its errors are of usage.
func (t *treeFlags) check(cmd *cobra.Command, dirs []string) error {
	ignored, why := []string{"name", "namespace"}, "cannot go with --app, whose Application says that"
	if len(t.options.Apps) == 0 {
		ignored, why = []string{"only", "argocd-config", "recursive", "repo-map", "clusters", "plugins", "skip-unsupported", "output-dir"}, "needs --app"
	} else if len(dirs) > 0 {
		return errors.New("give either a directory or --app")
	}
	if i := slices.IndexFunc(ignored, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s %s", ignored[i], why)
	}
	return nil
}

// request is that of the app's flags, with --secrets.
func (t *treeFlags) request(dirs []string) (render.Request, error) {
	req, err := t.appFlags.request(dirs)
	req.Placeholders = t.secrets.value == "placeholder"
	return req, err
}

// dryRun is an open session, with its progress line.
type dryRun struct {
	*review.Session
	line *progress
}

// checkoutDirs returns a directory in the checkout: that of the first --app that is in one, or else the current one.
func (t *treeFlags) checkoutDirs() []string {
	if t.repoRoot != "" {
		return []string{t.repoRoot}
	}
	for _, name := range t.options.Apps {
		if name, _ := filepath.Abs(name); git.Top(name) != "" {
			return []string{git.Top(name)}
		}
	}
	return nil
}

func (t *treeFlags) open(cmd *cobra.Command, ui *console, dirs []string) (run *dryRun, err error) {
	run, options := &dryRun{}, t.options
	options.Stdin = cmd.InOrStdin()
	if len(options.Apps) > 0 {
		dirs = t.checkoutDirs()
		options.Plugins, err = t.plugins()
	}
	if err == nil {
		options.Base, err = t.request(dirs)
	}
	if err == nil && t.clusters != "" {
		options.Clusters, err = readClusters(cmd, t.clusters)
	}
	if err == nil {
		options.ArgoCD, err = readObjects(t.argocdConfig, "argocd-cm, argocd-cmd-params-cm or AppProject", func(o manifest.Object) bool { return argocd.IsConfig(o) || argocd.IsProject(o) })
	}
	if err != nil {
		return nil, err
	}
	options.Progress = func(done, known int, name string) {
		run.line.show(fmt.Sprintf("%d of %d apps: %s", done, known, name))
		ui.log.Debug("render " + name)
	}
	options.Base.Observe = func(e render.Event) {
		if text := strings.TrimSpace(e.Progress); text != "" {
			run.line.show(text)
		}
		if e.Step != "" {
			ui.log.Info(e.Step)
		}
	}
	run.Session, err = review.Open(options)
	if err != nil {
		return nil, err
	}
	run.line = ui.startProgress()
	return run, nil
}

// close ends the progress line, so that the result can be printed.
func (r *dryRun) close() {
	r.line.stop()
	r.Close()
}

// readObjects returns the wanted objects in files and directories, each of which must have one.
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
