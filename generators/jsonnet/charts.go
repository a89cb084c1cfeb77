package jsonnet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// fetch returns the chart's directory in its archive.
func (c requiredChart) fetch(ctx context.Context, remote *generators.Remote) (repo.Tree, error) {
	ref, err := c.ref()
	if err != nil {
		return nil, err
	}
	archive, _, err := remote.Tree(ctx, ref)
	if r := c.repository; err != nil && r.CAFile+r.CertFile+r.KeyFile != "" {
		return nil, fmt.Errorf("%w (a chartfile's caFile, certFile and keyFile are not read; those come from the operator)", err)
	}
	if err != nil {
		return nil, err
	}
	entries, err := archive.ReadDir(".")
	if err != nil || len(entries) != 1 || !repo.New(archive).IsFile(path.Join(entries[0].Name, helm.ChartFile)) {
		return nil, fmt.Errorf("%s: is no chart archive", ref)
	}
	return archive.Sub(entries[0].Name), nil
}

// resolveChart returns where the chart that Jsonnet names is, with links resolved. It fetches the chart if need be.
func (t *chartTree) resolveChart(wanted string) (string, error) {
	name, _, err := t.files.Resolve(wanted)
	if err == nil {
		_, _, err = t.locate(name)
	}
	if problem, isOwn := errors.AsType[bundleError](err); isOwn {
		return "", problem
	}
	if err == nil {
		t.warnIfStale(name)
		return name, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if problem := t.requirementsFor(wanted).problem; problem != nil {
		return "", problem
	}
	return "", fmt.Errorf("%w; commit the chart, or list it in a %s", err, chartfileName)
}

// warnIfStale warns of a vendored chart that `tk tool charts vendor` would replace, and that `tk show` alone would render.
func (t *chartTree) warnIfStale(dir string) {
	c, found := t.holderOf(dir)
	if !found || c.dir != dir || c.version == "" {
		return
	}
	data, _ := t.base.ReadFile(path.Join(dir, helm.ChartFile)) // The repository has no such file for a fetched chart.
	docs, _ := t.in.Parser.Lenient(nil).Documents(dir, data)   // Loading the chart reports a broken file.
	if len(docs) == 0 {
		return
	}
	if held := manifest.Text(docs[0], "version"); held != "" && !chartutil.IsCompatibleRange(c.version, held) {
		t.in.Warnf("%s: asks for version %s, but %s holds %s, which is rendered; run `tk tool charts vendor`, or remove that directory",
			c, c.version, dir, held)
	}
}
