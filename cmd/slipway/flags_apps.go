package main

import (
	"errors"
	"fmt"
	"io"
	"os"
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
	file, clusters             string
	recursive, skipUnsupported bool
	repoMap                    map[string]string
	plugins                    func() ([]argocd.Plugin, error)
}

func addTreeFlags(cmd *cobra.Command, recursive bool) *treeFlags {
	t := &treeFlags{appFlags: addAppFlags(cmd), repoMap: map[string]string{}}
	f := cmd.Flags()
	f.StringVar(&t.file, "app", "", "a `FILE` of Applications or ApplicationSets, or - for standard input")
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
	t.plugins = addPluginsFlag(cmd)
	f.BoolVar(&t.skipUnsupported, "skip-unsupported", false, "accept apps that need a live service or another plugin")
	return t
}

// check refuses flags that would be ignored. Its errors are of usage.
func (t *treeFlags) check(cmd *cobra.Command, dirs []string) error {
	ignored, why := []string{"name", "namespace"}, "cannot go with --app, whose Application says that"
	if t.file == "" {
		ignored, why = []string{"recursive", "repo-map", "clusters", "plugins", "skip-unsupported", "output-dir"}, "needs --app"
	} else if len(dirs) > 0 {
		return errors.New("give either a directory or --app")
	}
	if i := slices.IndexFunc(ignored, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s %s", ignored[i], why)
	}
	return nil
}

// dryRun is an open session, with what --app held.
type dryRun struct {
	*review.Session
	objects []manifest.Object
	// name is the file's within the checkout, or "".
	name string
	line *progress
}

func (t *treeFlags) open(cmd *cobra.Command, ui *console, dirs []string) (*dryRun, error) {
	run, options := &dryRun{}, review.Options{Recursive: t.recursive, RepoMap: t.repoMap}
	var err error
	if t.file != "" {
		run.objects, err = readWith(cmd, t.file, argocd.ReadApps)
		if err != nil {
			return nil, err
		}
		options.Plugins, err = t.plugins()
		if err != nil {
			return nil, err
		}
		// The checkout is the file's or, if that is in none, the current directory's.
		if dir, _ := filepath.Abs(filepath.Dir(t.file)); t.repoRoot != "" {
			dirs = []string{t.repoRoot}
		} else if git.Top(dir) != "" {
			dirs = []string{dir}
		}
	}
	options.Base, err = t.request(dirs)
	if err != nil {
		return nil, err
	}
	if file, _ := filepath.Abs(t.file); t.file != "" && t.file != "-" {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(file))
		if name, err := filepath.Rel(options.Base.Root, filepath.Join(dir, filepath.Base(file))); err == nil && filepath.IsLocal(name) {
			run.name = name
		}
	}
	if t.clusters != "" {
		options.Clusters, err = readWith(cmd, t.clusters, readClusters)
		if err != nil {
			return nil, err
		}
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

func readWith(cmd *cobra.Command, name string, parse func(string, []byte) ([]manifest.Object, error)) ([]manifest.Object, error) {
	var data []byte
	var err error
	if name == "-" {
		data, err = io.ReadAll(cmd.InOrStdin())
	} else {
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	return parse(name, data)
}

func readClusters(name string, data []byte) ([]manifest.Object, error) {
	objects, err := manifest.Parse(name, data)
	objects = slices.DeleteFunc(objects, func(o manifest.Object) bool { return !appset.IsCluster(o) })
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s: holds no Secret labelled argocd.argoproj.io/secret-type: cluster", name)
	}
	return objects, err
}
