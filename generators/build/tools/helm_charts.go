package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
)

func (c *helmCommand) pull(in *generators.Input, args []string) error {
	if len(args) != 1 {
		return errors.New("usage: helm pull CHART")
	}
	ref, isRemote := c.Remote(in, args[0])
	if !isRemote {
		return fmt.Errorf("%s is not REPOSITORY/NAME or a URL", args[0])
	}
	download, err := in.Remote.Get(context.Background(), ref)
	if err != nil {
		return err
	}
	if c.untar {
		dir := c.untarDir
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(c.destination, dir)
		}
		return cmp.Or(os.MkdirAll(dir, 0o755), chartutil.Expand(dir, bytes.NewReader(download.Data)))
	}
	chart, err := helm.Fetch(context.Background(), in, ref)
	if err != nil {
		return err
	}
	return emit(filepath.Join(c.destination, chart.Name()+"-"+chart.Metadata.Version+".tgz"), download.Data, true)
}

func (c *helmCommand) showChart(in *generators.Input, args []string) error {
	chart, _, err := c.Load(context.Background(), in, cmp.Or(append(args, "")[0], "."))
	if err != nil {
		return err
	}
	text, err := yaml.Marshal(chart.Metadata)
	return cmp.Or(err, emit("", text, false))
}

// dependencies downloads nothing into charts/, as template finds dependencies by
// itself. Where it may download, it removes what Helm would have replaced.
func (c *helmCommand) dependencies(update bool) func(*generators.Input, []string) error {
	return func(in *generators.Input, args []string) error {
		dir := cmp.Or(append(args, "")[0], ".")
		if os.Getenv(Rebuilds) != "" {
			if err := removeReplaced(dir, update); err != nil {
				return err
			}
		}
		_, err := helm.Load(context.Background(), in, in.Path(dir))
		if err != nil && !update {
			return probeError{err} // Helmfile goes on to an update, and template would fail too.
		}
		return err
	}
}

func removeReplaced(dir string, update bool) error {
	var stale []string
	if update {
		stale = []string{"Chart.lock", "requirements.lock"}
	}
	for _, file := range []string{helm.ChartFile, "requirements.yaml"} {
		var declared struct {
			Dependencies []struct{ Name, Repository string }
		}
		text, _ := os.ReadFile(filepath.Join(dir, file)) // Loading the chart reports what is wrong with it.
		_ = yaml.Unmarshal(text, &declared)
		for _, dep := range declared.Dependencies {
			if dep.Repository != "" {
				archives, _ := fs.Glob(os.DirFS(dir), "charts/"+dep.Name+"-[v0-9]*.tgz")
				stale = append(stale, archives...)
			}
		}
	}
	for _, name := range stale {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
