package helm

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

// Document is one YAML document of a chart's output.
type Document struct {
	// Template is the file as Helm names it: chart/templates/file.yaml.
	Template string
	Text     string
	Objects  []manifest.Object

	kind  string
	hooks []string // nil unless the document is a hook
}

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
func documents(report *generators.Report, c *chart.Chart, dir string, files map[string]string, r Release) ([]Document, error) {
	var docs []Document
	if r.IncludeCRDs {
		for _, crd := range c.CRDObjects() {
			docs = append(docs, Document{Template: crd.Filename, Text: string(crd.File.Data)})
		}
	}
	crds := len(docs)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			docs = appendSplit(docs, name, files[name])
		}
	}
	docs, err := generators.Collect(docs, func(doc Document) ([]Document, error) {
		_, within, _ := strings.Cut(doc.Template, "/")
		err := doc.parse(report, path.Join(dir, within))
		return []Document{doc}, err
	})
	if err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(docs[crds:], func(doc Document) bool { return !doc.wanted(report, r) })
	slices.SortStableFunc(rest, func(a, b Document) int {
		return cmp.Or(cmp.Compare(min(len(a.hooks), 1), min(len(b.hooks), 1)), cmp.Compare(rank(a.kind), rank(b.kind)), cmp.Compare(a.kind, b.kind))
	})
	return docs[:crds+len(rest)], nil
}

// appendSplit cuts where Helm does: at "---" at the start of a line, whatever follows.
func appendSplit(docs []Document, name, text string) []Document {
	for part := range strings.SplitSeq("\n"+strings.TrimLeft(text, " \t\r\n"), "\n---") {
		if strings.TrimSpace(part) != "" {
			docs = append(docs, Document{Template: name, Text: strings.TrimLeft(part, " \t\r\n") + "\n"})
		}
	}
	return docs
}

func (d *Document) parse(report *generators.Report, source string) error {
	values, err := manifest.Parser{RepeatedKey: report.Warn}.Documents(source+" (rendered)", []byte(d.Text))
	if err != nil {
		return err
	}
	for _, v := range values {
		d.kind, _ = manifest.Get(v, "kind").(string)
		if hooks, ok := manifest.Get(v, "metadata", "annotations", "helm.sh/hook").(string); ok {
			d.hooks = strings.Split(strings.ToLower(hooks), ",")
		}
		if d.Objects, err = manifest.AppendObjects(d.Objects, source, "a document", v); err != nil {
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

func rank(kind string) int {
	if i := slices.Index(releaseutil.InstallOrder, kind); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}
