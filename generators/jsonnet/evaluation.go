package jsonnet

import (
	"cmp"
	"context"

	gojsonnet "github.com/google/go-jsonnet"

	"github.com/slipway/slipway/generators"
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
	*gojsonnet.VM
	imports *importer
	entry   string
}

func (e *evaluation) machine(ctx context.Context, l layout) machine {
	vendor := newVendorTree(ctx, e.in, l.root)
	m := e.newMachine(&importer{vendor: vendor, layout: l, read: map[string]gojsonnet.Contents{}})
	for _, native := range append(textNatives(), toolNatives(ctx, e.in.At(vendor.files, e.in.Dir))...) {
		m.NativeFunction(native)
	}
	return m
}

func (e *evaluation) newMachine(imports *importer) machine {
	m := machine{NewVM(e.Plain), imports, e.entry}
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
	if err != nil {
		return nil, explain(m.entry, err)
	}
	text, err := m.Evaluate(node)
	if err != nil {
		return nil, explain(m.entry, err)
	}
	docs, err := manifest.Parser{}.Documents(m.entry, []byte(text))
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
		if found = findInline(again); len(found.environments) == 0 {
			return nil, cmp.Or(err, againErr, error(&repo.PathError{Path: e.entry, Err: errNoEnvironment}))
		}
	} else if err != nil {
		return nil, err
	}
	if len(found.environments) > 0 {
		return e.inline(found)
	}
	return extractor{source: e.entry}.all("output", output)
}
