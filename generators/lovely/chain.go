package lovely

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/helmfile"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// render runs one sub-application's chain: preprocessors, helmfile or Helm,
// Kustomize, and plugins. Text is passed along, as a plugin may depend on its
// layout. The last step gives objects where it has them.
func (r *run) render(ctx context.Context, app subApp) (_ []manifest.Object, err error) {
	for _, line := range slices.Concat(app.preprocessors, app.plugins) {
		if err := r.session.CheckScript(strconv.Quote(line), line, r.session.Env(nil)); err != nil {
			return nil, err
		}
	}
	for _, line := range app.preprocessors {
		if _, err := r.session.Run(ctx, shell(app.dir, line, nil)); err != nil {
			return nil, err
		}
	}
	in := r.at(app.dir)
	hasChart, hasHelmfile := in.Has(helm.ChartFile, "Chart.yml"), helmfile.In(in.Repo, app.dir) != ""
	hasKustomization, hasPlugins := in.Has(kustomizationFiles...), len(app.plugins) > 0
	var text []byte
	switch {
	case hasChart && hasHelmfile:
		return nil, fmt.Errorf("%s: holds both a helmfile and a chart, which lovely refuses; remove one", app.dir)
	case hasHelmfile:
		text, err = r.helmfile(ctx, app.dir)
	case hasChart:
		var docs []helm.Document
		docs, err = generators.Until(ctx, in, func() ([]helm.Document, error) { return r.helm(ctx, app.dir) })
		if !hasKustomization && !hasPlugins {
			return helm.Objects(docs), err
		}
		text = helm.Text(docs...)
	case !hasKustomization && !hasPlugins:
		return plainObjects(in)
	case !hasKustomization:
		text, err = plainText(in)
	}
	if err == nil && hasKustomization {
		var g kustomize.Generator
		g, err = r.prepareKustomization(app.dir, text, hasChart || hasHelmfile)
		if err != nil {
			return nil, err
		}
		if !hasPlugins {
			return generators.Until(ctx, in, func() ([]manifest.Object, error) { return g.Build(ctx, r.at(app.dir)) })
		}
		var files []kustomize.File
		files, err = generators.Until(ctx, in, func() ([]kustomize.File, error) { return g.Files(ctx, r.at(app.dir)) })
		text = append([]byte("---\n"), kustomize.Text(files)...)
	}
	for i := 0; err == nil && i < len(app.plugins); i++ {
		text, err = r.session.Run(ctx, shell(app.dir, app.plugins[i], append([]byte{}, text...)))
	}
	if err != nil {
		return nil, err
	}
	return r.session.Objects(app.dir+" (rendered)", text)
}

// shell runs a line as lovely does. One that is given input is to print the output.
func shell(dir, line string, stdin []byte) build.Command {
	return build.Command{Title: line, Argv: []string{"bash", "-c", "--", line}, Dir: dir, Stdin: stdin, Capture: stdin != nil}
}

func (r *run) helmfile(ctx context.Context, dir string) ([]byte, error) {
	if name := helmfile.In(r.at(dir).Repo, dir); name != "helmfile.d" {
		if err := r.edit("HELMFILE", path.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	args := []string{"template"}
	if r.flag("HELMFILE_CRDS", true) {
		args = append(args, "--include-crds")
	}
	params, err := r.list("HELMFILE_TEMPLATE_PARAMS", " ")
	if err != nil {
		return nil, err
	}
	for _, param := range params {
		args = append(args, outerQuotes.ReplaceAllString(param, ""))
	}
	propagated := map[string]string{}
	for _, entry := range slices.Concat(r.in.Plugin.Env, r.in.Env.PluginEnv()) {
		name, value, _ := strings.Cut(entry, "=")
		if plain, inEnv := strings.CutPrefix(name, generators.PluginEnvPrefix); inEnv && r.flag("ENV_PROPAGATION", false) {
			propagated[plain] = value
		}
	}
	return helmfile.Template(ctx, r.session, dir, r.session.Env(propagated), args...)
}

var outerQuotes = regexp.MustCompile(`^["']|["']$`)

func (r *run) helm(ctx context.Context, dir string) ([]helm.Document, error) {
	r.in.Step("helm template " + dir)
	values, valuesErr := r.list("HELM_VALUES", " ")
	args, err := r.list("HELM_TEMPLATE_PARAMS", " ")
	if err := cmp.Or(valuesErr, err, r.edit("HELM", path.Join(dir, append(values, "values.yaml")[0]))); err != nil {
		return nil, err
	}
	env := r.in.Env
	if r.flag("HELM_CRDS", true) {
		args = append([]string{"--include-crds"}, args...)
	}
	if version := env.Get(generators.KubeVersion); version != "" && !slices.Contains(args, "--kube-version") {
		args = append(args, "--kube-version="+version)
	}
	for _, name := range values {
		args = append(args, "--values="+name)
	}
	c := helm.Command{Rebuild: true}
	flags := c.Flags()
	if err := parseFlags("HELM_TEMPLATE_PARAMS", flags, args); err != nil {
		return nil, err
	}
	c.Namespace, c.APIVersions = cmp.Or(r.options["HELM_NAMESPACE"], env.Get(generators.AppNamespace)), append(c.APIVersions, env.APIVersions()...)
	return c.Template(ctx, r.at(dir), append(flags.Args(), cmp.Or(r.options["HELM_NAME"], env.Get(generators.AppName)), "."))
}

var kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml"}

// prepareKustomization edits the file, and adds the output of the step before, if there was one.
func (r *run) prepareKustomization(dir string, earlier []byte, chained bool) (g kustomize.Generator, err error) {
	const earlierFile = "_lovely_resource.yaml"
	name, flags := kustomize.Find(r.at(dir).Repo, dir), g.Flags()
	params, err := r.list("KUSTOMIZE_PARAMS", " ")
	if err := cmp.Or(err, parseFlags("KUSTOMIZE_PARAMS", flags, params), r.edit("KUSTOMIZE", name)); err != nil {
		return g, err
	}
	if flags.NArg() > 0 {
		return g, fmt.Errorf("%sKUSTOMIZE_PARAMS: %s is no flag", prefix, flags.Arg(0))
	}
	if !chained {
		return g, nil
	}
	k, err := kustomize.Read(r.in.Parser, r.at(dir).Repo, name)
	if err != nil {
		return g, err
	}
	k.Resources = append(k.Resources, earlierFile)
	text, err := kustomize.Encode(k)
	return g, cmp.Or(err, r.write(name, text), r.write(path.Join(dir, earlierFile), earlier))
}

var plainFile = regexp.MustCompile(`^[^.].*\.ya?ml$`)

// eachPlain visits the YAML files below the Input's directory, at any depth.
func eachPlain(in *generators.Input, visit func(name string, data []byte) error) error {
	return in.Repo.Walk(in.Dir, func(name string, kind repo.Kind) error {
		if kind == repo.Dir || !plainFile.MatchString(path.Base(name)) || generators.IsSettings(name) {
			return nil
		}
		data, err := in.Repo.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, data)
	})
}

func plainObjects(in *generators.Input) (all []manifest.Object, err error) {
	err = eachPlain(in, func(name string, data []byte) error {
		plain, err := in.DecryptVerbatim(name, data)
		if err != nil {
			return err
		}
		objects, err := in.Printed(name, plain)
		all = append(all, objects...)
		return err
	})
	return all, err
}

func plainText(in *generators.Input) (text []byte, err error) {
	err = eachPlain(in, func(name string, data []byte) error {
		data = manifest.Readable(bytes.TrimPrefix(data, []byte("\ufeff")))
		if err := manifest.RefuseNUL(name, data); err != nil {
			return err
		}
		if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
			text = append(text, '\n')
		}
		text = append(append(text, "---\n"...), data...)
		return nil
	})
	return text, err
}
