package helm

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	releaseutil3 "helm.sh/helm/v3/pkg/releaseutil"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// notesFile ends the name of a template that holds text for the user, and no objects.
const notesFile = "NOTES.txt"

// Document is one YAML document of a chart's output.
type Document struct {
	// Template is the file as Helm names it: chart/templates/file.yaml.
	Template string
	Text     string
	Objects  []manifest.Object

	kind  string
	hooks []string // nil unless the document is a hook
}

// IsHook reports whether the document is one of Helm's hooks.
func (d Document) IsHook() bool { return d.hooks != nil }

// Objects returns the objects of all the documents.
func Objects(docs []Document) []manifest.Object {
	var objects []manifest.Object
	for _, doc := range docs {
		objects = append(objects, doc.Objects...)
	}
	return objects
}

// documents orders the output as Helm does: CRDs, then manifests by kind, then
// hooks. Helm's own sorter is not used because it would parse everything again.
func documents(in *generators.Input, dir string, crds []Document, files map[string]string, r Release) ([]Document, error) {
	var docs []Document
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, notesFile) {
			docs = appendSplit(docs, name, files[name], in.HelmVersion)
		}
	}
	docs, err := generators.Collect(docs, func(doc Document) ([]Document, error) {
		err := doc.parse(in.Parser.Lenient(in.Warn), dir)
		return []Document{doc}, err
	})
	if err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(docs, func(doc Document) bool { return !doc.wanted(in.Report, r) })
	order := releaseutil.InstallOrder
	if in.HelmVersion == generators.Helm3 {
		order = releaseutil.KindSortOrder(releaseutil3.InstallOrder)
	}
	slices.SortStableFunc(rest, func(a, b Document) int {
		return cmp.Or(cmp.Compare(min(len(a.hooks), 1), min(len(b.hooks), 1)), cmp.Compare(manifest.Rank(order, a.kind), manifest.Rank(order, b.kind)), cmp.Compare(a.kind, b.kind))
	})
	docs = slices.Concat(crds, rest)
	if r.Untrimmed {
		return docs, nil
	}
	for i, doc := range slices.Backward(docs) {
		if i < len(crds) || doc.hooks == nil {
			return docs, docs[i].trimEnd(in, dir)
		}
	}
	return docs, nil
}

// keepsNewlines matches the header of a YAML block such as "|+".
var keepsNewlines = regexp.MustCompile(`[|>]\d?\+`)

// trimEnd does what Helm does to the last document before the hooks. That
// changes an object only if it ends in a block of text.
func (d *Document) trimEnd(in *generators.Input, dir string) error {
	trimmed := strings.TrimRightFunc(d.Text, unicode.IsSpace)
	matters := strings.Trim(d.Text[len(trimmed):], "\n") != "" || keepsNewlines.MatchString(trimmed)
	d.Text = trimmed + "\n"
	if !matters {
		return nil
	}
	d.Objects = nil
	return d.parse(in.Parser.Lenient(nil), dir) // Its warnings have been given.
}

// appendSplit cuts where Helm does: at "---" at the start of a line, whatever
// follows. Helm's own splitter is a regular expression, and slow on large CRDs.
func appendSplit(docs []Document, name, text string, version generators.HelmVersion) []Document {
	text = strings.TrimPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), "---")
	for part := range strings.SplitAfterSeq(text, "\n---") {
		if strings.HasSuffix(part, "\n---") {
			part = strings.TrimSuffix(part, "---") // The newline may belong to a block of text.
		}
		part = strings.TrimLeftFunc(part, unicode.IsSpace)
		if version == generators.Helm3 {
			part = strings.TrimRightFunc(part, unicode.IsSpace)
		}
		if part != "" {
			docs = append(docs, Document{Template: name, Text: part + "\n"})
		}
	}
	return docs
}

func (d *Document) parse(parser manifest.Parser, dir string) error {
	_, within, _ := strings.Cut(d.Template, "/")
	source := path.Join(dir, within)
	values, err := parser.StringDocuments(source+" (rendered)", d.Text)
	if err != nil {
		return err
	}
	for _, v := range values {
		d.kind = manifest.Text(v, "kind")
		annotations := manifest.Fields(v, "metadata", "annotations")
		if hooks, has := annotations["helm.sh/hook"]; has {
			text, _ := hooks.(string) // To Helm, a null is a hook with no name.
			d.hooks = strings.Split(strings.ToLower(text), ",")
		}
		d.Objects, err = manifest.AppendObjects(d.Objects, source, "a document", v)
		if err != nil {
			return err
		}
	}
	for i := range d.Objects {
		d.Objects[i].Lenient = true
	}
	return nil
}

func (d *Document) wanted(report *generators.Report, r Release) bool {
	for _, hook := range d.hooks {
		switch hook = strings.TrimSpace(hook); hook {
		case "test", "test-success":
			if r.SkipTests {
				return false
			}
		case "pre-install", "post-install", "pre-delete", "post-delete", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback":
		default:
			for _, o := range d.Objects {
				report.Warnf("%s: %s is left out, as Helm does not know its hook %q", o.Source, o, hook)
			}
			return false
		}
	}
	return d.hooks == nil || !r.NoHooks
}
