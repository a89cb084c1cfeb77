package shortcut

import (
	"path"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
)

// survey records which objects of an app could refer to which. It takes any scalar that
// equals an object's name for a reference, so it may find too many references but never too few.
type survey struct {
	app App
	// kustomizations is keyed by their directories.
	kustomizations map[string]*kustomization
	documents      []*document
	// global stands for the kustomizations, their patches and their generated objects. A patch may
	// copy its text into any object, or need its target to exist, so every batch needs what global mentions.
	global *document
}

// kustomization is one kustomization file of the app.
type kustomization struct {
	// dir and file are absolute, and have no links in them.
	dir, file string
	spec      types.Kustomization
	// data is spec as plain data, in which each batch replaces the list of resources.
	data manifest.Map
	// bases and documents are what its resources list.
	bases     []entry
	documents []*document
}

// entry is an item in the resources of a kustomization.
type entry struct {
	name     string
	position int
}

// newEntry returns an entry that comes after all that k has so far.
func (k *kustomization) newEntry(name string) entry {
	return entry{name, len(k.bases) + len(k.documents)}
}

// document is one YAML document of a file of resources. It is the smallest part of a batch.
type document struct {
	text []byte
	// listedIn is the kustomization that lists the file, and entry is how a batch lists the document.
	listedIn *kustomization
	entry    entry
	// objects have the names that are written in the text. Only a List has several.
	objects []object
	// names holds every name that the objects have at any stage of the build.
	names map[string]bool
	// mentions holds those names, and every scalar in the text.
	mentions map[string]bool
}

func newDocument() *document {
	return &document{names: map[string]bool{}, mentions: map[string]bool{}}
}

func (d *document) addName(name string) {
	d.names[name] = true
	d.mentions[name] = true
}

// object is an object at some stage of the build.
type object struct {
	from       *document
	kind, name string
}

// maxDepth ends the survey of bases that form a cycle, which the plain build then reports.
const maxDepth = 50

func surveyApp(app App) (*survey, error) {
	s := &survey{app: app, kustomizations: map[string]*kustomization{}, global: newDocument()}
	_, err := s.visit(app.Dir, nil, 0)
	return s, err
}

// visit records the names that the kustomization in dir gives to objects, and returns the objects
// under their new names. For a component, objects holds those that the parent has gathered so far.
func (s *survey) visit(dir string, objects []object, depth int) ([]object, error) {
	if depth > maxDepth {
		return nil, ErrNoBatches
	}
	k, err := s.kustomizationIn(dir)
	if err != nil {
		return nil, err
	}
	for _, base := range k.bases {
		more, err := s.visit(path.Join(k.dir, base.name), nil, depth+1)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	for _, d := range k.documents {
		objects = append(objects, d.objects...)
	}
	for _, name := range generatedNames(k.spec) {
		s.global.addName(name)
		objects = append(objects, object{from: s.global, name: name})
	}
	for _, component := range k.spec.Components {
		objects, err = s.visit(path.Join(k.dir, component), objects, depth+1)
		if err != nil {
			return nil, err
		}
	}
	for i, o := range objects {
		// Setting the namespace also renames a Namespace object.
		if o.kind == types.NamespaceKind && k.spec.Namespace != "" {
			o.from.addName(k.spec.Namespace)
		}
		// Kustomize adds the prefix and the suffix in two steps, and a reference may match either result.
		prefixed := k.spec.NamePrefix + o.name
		o.from.addName(prefixed)
		objects[i].name = prefixed + k.spec.NameSuffix
		o.from.addName(objects[i].name)
	}
	return objects, nil
}

func generatedNames(k types.Kustomization) (names []string) {
	for _, g := range k.ConfigMapGenerator {
		names = append(names, g.Name)
	}
	for _, g := range k.SecretGenerator {
		names = append(names, g.Name)
	}
	return names
}
