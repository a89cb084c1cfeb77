package jsonnet

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cause"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// evaluation is one entry file on its way to objects.
type evaluation struct {
	Generator
	in           *generators.Input
	entry        string
	plain, tanka layout
}

func (g Generator) begin(in *generators.Input, entry string) (*evaluation, error) {
	in.Step("jsonnet " + entry)
	if _, err := in.Repo.ReadFile(entry); err != nil {
		return nil, err
	}
	libs, err := g.libraries(in)
	return &evaluation{g, in, entry, plainLayout(in, libs), tankaLayout(in.Repo, entry, libs)}, err
}

// machine is an evaluator that is ready to run the entry file.
type machine struct {
	VM
	imports *importer
	entry   string
}

func (e *evaluation) machine(ctx context.Context, l layout) machine {
	vendor := newVendorTree(ctx, e.in, l.root)
	charts := newChartTree(ctx, e.in, vendor.files, path.Dir(e.entry))
	m := e.newMachine(charts.files, vendor, l)
	for _, native := range append(textNatives(), toolNatives(ctx, e.in.At(charts.files, e.in.Dir), charts)...) {
		m.NativeFunction(native)
	}
	return m
}

func (e *evaluation) newMachine(files *repo.FS, vendor *vendorTree, l layout) machine {
	imports := &importer{files: files, vendor: vendor, layout: l, parser: e.in.Parser, read: map[string]gojsonnet.Contents{}}
	m := machine{NewVM(e.in.PlainJsonnet), imports, e.entry}
	m.SetTraceOut(e.in.Report)
	m.Importer(m.imports)
	bind := func(vars map[string]string, set func(name, value string)) {
		for name, value := range vars {
			set(name, e.in.Env.Expand(value))
		}
	}
	m.ExtCode(environmentKey, `error "tk.env needs a Tanka spec.json beside the entry file; an inline environment has its own fields at hand"`)
	bind(e.ExtVars, m.ExtVar)
	bind(e.ExtCode, m.ExtCode)
	bind(e.TLAs, m.TLAVar)
	bind(e.TLACode, m.TLACode)
	return m
}

// run returns the value of the entry file or, if given, of code that imports it.
func (m machine) run(code string) (manifest.Value, error) {
	node, _, err := m.ImportAST("", "/"+m.entry)
	if err == nil && code != "" {
		node, err = gojsonnet.SnippetToAST("", code)
	}
	var text string
	if err == nil {
		text, err = m.Evaluate(node)
	}
	if err != nil {
		return nil, cause.Reword(cmp.Or(m.imports.failure, err), explain(m.entry, err))
	}
	docs, err := m.imports.parser.Documents(m.entry, []byte(text))
	if len(docs) == 0 {
		return nil, err
	}
	return docs[0], err
}

// unnamed renders a file of which only the output can tell whether it is Tanka's.
func (e *evaluation) unnamed(ctx context.Context) ([]manifest.Object, error) {
	first := e.plain
	if e.tanka.marked {
		first = e.tanka
	}
	m := e.machine(ctx, first)
	output, err := m.run("")
	found := findInline(output)
	if (len(found.environments) > 0 || m.imports.missed) && !first.sameAs(e.tanka, e.in.Repo) {
		again, againErr := e.machine(ctx, e.tanka).run("")
		found = findInline(again)
		if len(found.environments) == 0 {
			return nil, cmp.Or(err, againErr, error(&repo.PathError{Path: e.entry, Err: errNoEnvironment}))
		}
	} else if err != nil {
		return nil, err
	}
	if len(found.environments) > 0 {
		return e.inline(found)
	}
	return extractor{source: e.entry, parser: e.in.Parser}.all("output", output)
}

// bare evaluates as Argo CD does without a plugin: with no lib/ or vendor/,
// no native functions, and an output of one object or a flat array.
func (e *evaluation) bare() (objects []manifest.Object, err error) {
	libs := e.plain.search[:len(e.Libs)]
	committed := &vendorTree{files: e.in.Repo, bundle: func() bundle { return bundle{} }}
	output, err := e.newMachine(e.in.Repo, committed, layout{search: slices.Concat(libs, []string{e.in.Dir})}).run("")
	items, isArray := output.([]manifest.Value)
	if !isArray {
		items = []manifest.Value{output}
	}
	for i := 0; err == nil && i < len(items); i++ {
		if items[i] != nil {
			objects, err = manifest.AppendObjects(objects, e.entry, fmt.Sprintf("item %d of the output", i+1), items[i])
		}
	}
	return objects, err
}
