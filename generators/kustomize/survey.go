package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	yaml3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// survey finds out which objects of an app could refer to which. It errs towards
// finding a reference: any scalar may be one.
type survey struct {
	*fileSystem
	layers    map[string]*layer
	documents []*document
	// everywhere has the words of kustomizations and patches, which may land in any
	// object or need one to exist, and the names of generated objects.
	everywhere *document
	// shared is what every batch holds.
	shared []*document
}

// layer is one kustomization.
type layer struct {
	types.Kustomization
	volume *volume
	file   string
	bases  []entry
	own    []*document
}

// entry is an item of resources.
type entry struct {
	name     string
	position int
}

// document is one YAML document of a resource file, as a file of its own.
type document struct {
	entry
	layer *layer
	// objects are as it gives them, and names are all that they have during the build.
	objects []named
	names   map[string]bool
	// words are its scalars and its names.
	words map[string]bool
	taken bool
}

// named is an object at some point of the build.
type named struct {
	*document
	kind, name string
}

func newSurvey(f *fileSystem) *survey {
	return &survey{fileSystem: f, layers: map[string]*layer{}, everywhere: &document{names: map[string]bool{}, words: map[string]bool{}}}
}

func (n named) renamed(name string) named {
	n.name, n.names[name], n.words[name] = name, true, true
	return n
}

// allowsBatches is false for what lets objects affect each other in more ways than by name.
func allowsBatches(k types.Kustomization) bool {
	return k.SortOptions == nil && !slices.ContainsFunc(k.BuildMetadata, func(option string) bool { return option != types.ManagedByLabelOption }) &&
		len(k.Replacements)+len(k.Vars)+len(k.Configurations)+len(k.Crds)+len(k.OpenAPI) == 0 && //nolint:staticcheck // Old files still have it.
		len(k.Generators)+len(k.Transformers)+len(k.Validators)+len(k.HelmCharts)+len(k.HelmChartInflationGenerator) == 0
}

// maxLayers ends a cycle, which is for Kustomize to report.
const maxLayers = 50

// visit follows a kustomization's effect on names. A component is given the objects so far.
func (s *survey) visit(dir string, objects []named, depth int) ([]named, error) {
	l, err := s.layer(dir)
	if err != nil || depth > maxLayers {
		return nil, errNoBatches
	}
	for _, base := range l.bases {
		more, err := s.visit(path.Join(l.dir(), base.name), nil, depth+1)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	for _, d := range l.own {
		objects = append(objects, d.objects...)
	}
	for _, g := range generatorArgs(&l.Kustomization) {
		objects = append(objects, named{document: s.everywhere}.renamed(g.Name))
	}
	for _, component := range l.Components {
		objects, err = s.visit(path.Join(l.dir(), component), objects, depth+1)
		if err != nil {
			return nil, err
		}
	}
	for i, o := range objects {
		if o.kind == types.NamespaceKind && l.Namespace != "" {
			o.renamed(l.Namespace)
		}
		objects[i] = o.renamed(l.NamePrefix + o.name).renamed(l.NamePrefix + o.name + l.NameSuffix)
	}
	return objects, nil
}

func (l *layer) dir() string { return l.volume.abs(path.Dir(l.file)) }

func (s *survey) layer(abs string) (*layer, error) {
	v, dir, _, err := s.resolve(abs)
	if err != nil {
		return nil, err
	}
	if l := s.layers[v.abs(dir)]; l != nil {
		return l, nil
	}
	l := &layer{volume: v, file: Find(v.files, dir)}
	s.layers[v.abs(dir)] = l
	// Asking first spares rendering its charts twice.
	written, err := Read(v.in.Parser, v.files, l.file)
	if info, _ := v.files.Lstat(l.file); err != nil || info.Kind != repo.File || !allowsBatches(written) {
		return nil, errNoBatches
	}
	text, err := s.ReadFile(v.abs(l.file))
	if err := cmp.Or(err, l.Unmarshal(text), s.noteEdits(l)); err != nil {
		return nil, err
	}
	for _, name := range l.Resources {
		if s.IsDir(path.Join(l.dir(), name)) {
			l.bases = append(l.bases, entry{name, len(l.bases) + len(l.own)})
		} else if err := s.split(l, name); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// load reads a file as the layer's own loader would.
func (s *survey) load(l *layer, name string) ([]byte, error) {
	dir, file, err := s.CleanedAbs(path.Join(l.dir(), name))
	if err != nil || s.generator.LoadRestrictor != "none" && !repo.Within(l.dir(), dir.String()) {
		return nil, errNoBatches
	}
	return s.ReadFile(dir.Join(file))
}

// split cuts a file where Kustomize does. Each document keeps the separators
// around it, as it is then read just as it was.
func (s *survey) split(l *layer, name string) error {
	text, err := s.load(l, name)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if err != nil || bytes.Contains(text, []byte(konfig.ConfigAnnoDomain)) || bytes.Contains(text, []byte("\r\n")) {
		return errNoBatches
	}
	factory, start := provider.NewDefaultDepProvider().GetResourceFactory(), 0
	for _, cut := range append(separator.FindAllIndex(text, -1), []int{0, len(text)}) {
		part := text[start:cut[1]]
		start = cut[0]
		nodes, err := factory.RNodesFromBytes(part)
		if err != nil {
			return err
		}
		d := &document{layer: l, names: map[string]bool{}, words: map[string]bool{}}
		for _, node := range nodes {
			eachScalar(node.YNode(), "", func(_, value string) { d.words[value] = true })
			o := named{document: d, kind: node.GetKind()}.renamed(node.GetName())
			d.objects = append(d.objects, o)
			// How a reference with a namespace resolves depends on which namespaces have any
			// object, so every batch gets one of each.
			place := fmt.Sprint(l.dir(), "\n", node.GetNamespace(), resid.GvkFromNode(node).IsClusterScoped())
			if !s.everywhere.words[place] {
				s.everywhere.words[place], d.names[place] = true, true
			}
			if o.kind == types.NamespaceKind && node.GetApiVersion() != "v1" {
				return errNoBatches // Their order is not well defined.
			}
		}
		d.entry = entry{l.volume.addVirtual(path.Dir(l.file), part), len(l.bases) + len(l.own)}
		l.own, s.documents = append(l.own, d), append(s.documents, d)
	}
	return nil
}

// identityPath matches what a JSON patch must leave alone: Kustomize keeps earlier names in annotations.
var identityPath = regexp.MustCompile(`^(|/kind|/apiVersion|/metadata(/name|/namespace|/annotations(/internal.*)?)?)$`)

// noteEdits notes the words of a kustomization and its patches. It refuses a
// patch that could rename or delete an object.
func (s *survey) noteEdits(l *layer) error {
	k := l.Kustomization
	patches := slices.Concat(k.Patches, k.PatchesJson6902) //nolint:staticcheck // Old files still have it.
	for _, p := range k.PatchesStrategicMerge {            //nolint:staticcheck // Old files still have it.
		if isInline(string(p)) {
			patches = append(patches, types.Patch{Patch: string(p)})
		} else {
			patches = append(patches, types.Patch{Path: string(p)})
		}
	}
	k.Resources, k.Patches, k.PatchesJson6902 = nil, nil, nil //nolint:staticcheck // Old files still have it.
	text, err := Encode(k)
	refused := err != nil
	for _, p := range append(patches, types.Patch{Patch: string(text)}) {
		text, err := []byte(p.Patch), error(nil)
		if p.Path != "" {
			text, err = s.load(l, p.Path)
		}
		docs, syntax := manifest.Nodes(text)
		refused = refused || err != nil || syntax != nil || bytes.Contains(text, []byte(konfig.ConfigAnnoDomain)) ||
			p.Options != nil && (p.Options.AllowNameChange || p.Options.AllowKindChange)
		eachScalar(&yaml3.Node{Content: docs}, "", func(key, value string) {
			s.everywhere.words[value] = true
			isPath := strings.EqualFold(key, "path") || strings.EqualFold(key, "from")
			refused = refused || key == "$patch" || key == "annotations" || isPath && identityPath.MatchString(value)
		})
	}
	if refused {
		return errNoBatches
	}
	return nil
}

// eachScalar visits the values below n, each with its key.
func eachScalar(n *yaml3.Node, key string, visit func(key, value string)) {
	if n.Kind == yaml3.AliasNode {
		n = &yaml3.Node{Kind: yaml3.ScalarNode, Value: n.Alias.Value} // A collection is visited at its anchor.
	}
	if n.Kind == yaml3.ScalarNode {
		visit(key, n.Value)
	}
	for i, child := range n.Content {
		if n.Kind != yaml3.MappingNode {
			eachScalar(child, "", visit)
		} else if i%2 == 1 {
			eachScalar(child, n.Content[i-1].Value, visit)
		}
	}
}
