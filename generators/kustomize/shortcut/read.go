package shortcut

import (
	"bytes"
	"fmt"
	"path"
	"regexp"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway/slipway/internal/manifest"
)

// kustomizationIn reads the kustomization in dir with its patches and files of resources,
// unless an earlier call has read it.
func (s *survey) kustomizationIn(dir string) (*kustomization, error) {
	resolved, err := filesys.ConfirmDir(s.app.Files, dir)
	if err != nil {
		return nil, err
	}
	if k := s.kustomizations[resolved.String()]; k != nil {
		return k, nil
	}
	k, err := readKustomization(s.app.Files, resolved)
	if err != nil {
		return nil, err
	}
	s.kustomizations[k.dir] = k
	if err := s.readPatches(k); err != nil {
		return nil, err
	}
	for _, name := range k.spec.Resources {
		if s.app.Files.IsDir(path.Join(k.dir, name)) {
			k.bases = append(k.bases, k.newEntry(name))
		} else if err := s.readResources(k, name); err != nil {
			return nil, err
		}
	}
	return k, nil
}

func readKustomization(files filesys.FileSystem, dir filesys.ConfirmedDir) (*kustomization, error) {
	file, err := findKustomization(files, dir)
	if err != nil {
		return nil, err
	}
	text, err := files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var spec types.Kustomization
	if err := spec.Unmarshal(text); err != nil {
		return nil, err
	}
	if !AllowsBatches(spec) {
		return nil, ErrNoBatches
	}
	spec.Resources, spec.Bases = append(spec.Resources, spec.Bases...), nil //nolint:staticcheck // Old files still have it.
	data, err := manifest.FromGo(spec)
	return &kustomization{dir: dir.String(), file: file, spec: spec, data: data}, err
}

// findKustomization returns the path of the kustomization file in dir. It refuses a link,
// since several directories may link to one file, and a batch needs other text in each.
func findKustomization(files filesys.FileSystem, dir filesys.ConfirmedDir) (string, error) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		file := dir.Join(name)
		if !files.Exists(file) || files.IsDir(file) {
			continue
		}
		targetDir, targetName, err := files.CleanedAbs(file)
		if err != nil || targetDir.Join(targetName) != file {
			break
		}
		return file, nil
	}
	return "", ErrNoBatches
}

// load reads a file that k names. It applies the load restrictor, since
// Kustomize is given copies of the documents and never sees their real path.
func (s *survey) load(k *kustomization, name string) ([]byte, error) {
	dir, file, err := s.app.Files.CleanedAbs(path.Join(k.dir, name))
	if err != nil {
		return nil, err
	}
	if !s.app.Unrestricted && !dir.HasPrefix(filesys.ConfirmedDir(k.dir)) {
		return nil, ErrNoBatches
	}
	return s.app.Files.ReadFile(dir.Join(file))
}

// readResources adds the documents in a file of resources to k.
func (s *survey) readResources(k *kustomization, name string) error {
	text, err := s.load(k, name)
	if err != nil {
		return err
	}
	// Kustomize converts CRLF once. A CRLF that is left after that would be converted a second time in a batch.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if hasInternalAnnotation(text) || bytes.Contains(text, []byte("\r\n")) {
		return ErrNoBatches
	}
	factory := provider.NewDefaultDepProvider().GetResourceFactory()
	for _, part := range splitDocuments(text) {
		nodes, err := factory.RNodesFromBytes(part)
		if err != nil {
			return err
		}
		d := newDocument()
		d.text = part
		d.listedIn = k
		d.entry = k.newEntry(fmt.Sprintf("slipway-document-%d.yaml", len(s.documents)))
		for _, node := range nodes {
			if err := s.addObject(d, node); err != nil {
				return err
			}
		}
		k.documents = append(k.documents, d)
		s.documents = append(s.documents, d)
	}
	return nil
}

// hasInternalAnnotation looks for the annotations in which Kustomize keeps an object's
// earlier names. A file that sets those annotations has names that the survey does not see.
func hasInternalAnnotation(text []byte) bool {
	return bytes.Contains(text, []byte(konfig.ConfigAnnoDomain))
}

// DocumentSeparator matches the lines at which Kustomize cuts a file into documents.
var DocumentSeparator = regexp.MustCompile(`\n---.*\n`)

// splitDocuments keeps the separators on both sides of each document, so
// that Kustomize reads the document just as it would in the whole file.
func splitDocuments(text []byte) (parts [][]byte) {
	start := 0
	for _, separator := range DocumentSeparator.FindAllIndex(text, -1) {
		parts = append(parts, text[start:separator[1]])
		start = separator[0]
	}
	return append(parts, text[start:])
}

func (s *survey) addObject(d *document, node *kyaml.RNode) error {
	o := object{from: d, kind: node.GetKind(), name: node.GetName()}
	// Kustomize has no well-defined order for a Namespace of another API version.
	if o.kind == types.NamespaceKind && node.GetApiVersion() != "v1" {
		return ErrNoBatches
	}
	d.objects = append(d.objects, o)
	d.addName(o.name)
	eachScalar(node.YNode(), "", func(_, value string) { d.mentions[value] = true })

	// How Kustomize resolves a reference that names a namespace depends on which namespaces have
	// any object. So the first object of each namespace in each kustomization goes into every
	// batch. To bring that about, its document gets a made-up name that global mentions.
	namespaceKey := fmt.Sprint(d.listedIn.dir, "\n", node.GetNamespace(), resid.GvkFromNode(node).IsClusterScoped())
	if !s.global.mentions[namespaceKey] {
		s.global.mentions[namespaceKey] = true
		d.names[namespaceKey] = true
	}
	return nil
}
