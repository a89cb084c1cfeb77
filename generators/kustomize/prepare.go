package kustomize

import (
	"bytes"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/generators/kustomize/shortcut"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/sops"
)

// prepare returns a file that Kustomize will parse: as it is, unless it is
// encrypted or Kustomize would misread it.
func (v *volume) prepare(name string, data []byte) ([]byte, error) {
	data, err := v.decrypted(name, data)
	if err != nil {
		return nil, err
	}
	data, err = v.readable(name, data)
	switch {
	case err != nil || v.envFiles[name]:
	case v.isResource[name] || holdsObjects(data):
		v.warnOfSkippedObjects(name, data)
	default:
		warnOfSkipped(v.in, v.label+name, data, 0)
	}
	return data, err
}

// readable converts only the files that Kustomize cannot read whole, such as UTF-16.
func (v *volume) readable(name string, data []byte) ([]byte, error) {
	text, err := v.in.Parser.Text(name, data)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("\r---")) {
		// A CR alone ends a line in YAML, but Kustomize would drop the documents that follow it.
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	stream, err := v.separated(name, text)
	if stream != nil || err != nil {
		return stream, err
	}
	// Kustomize itself understands a byte order mark and CRLF.
	own := bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	if bytes.Equal(own, text) {
		return data, nil
	}
	return text, nil
}

// separated puts "---" between documents that lack it, and otherwise returns nil.
// Kustomize would take only the first of several JSON values, or of documents
// with "..." between them.
func (v *volume) separated(name string, text []byte) ([]byte, error) {
	isFlow := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	if !manifest.HasExtension(name) || !isFlow && !bytes.Contains(text, []byte("\n...")) {
		return nil, nil
	}
	docs, err := v.in.Parser.Lenient(nil).Documents(name, text)
	if err != nil || len(docs) < 2 || bytes.Contains(text, []byte("\n---")) {
		return nil, err
	}
	var stream []byte
	for _, doc := range docs {
		stream = manifest.AppendYAML(append(stream, "---\n"...), doc)
	}
	return stream, nil
}

// copySuffix ends the name of a file's untouched copy in memory.
const copySuffix = ".slipway-copy"

// keepSources makes sure that generators embed their files byte for byte, even
// one that is also a resource or a patch, and so is converted or decrypted.
func (v *volume) keepSources(dir string, k *types.Kustomization) {
	for _, g := range generatorArgs(k) {
		for i, entry := range g.FileSources {
			g.FileSources[i] = v.keptSource(dir, entry)
		}
	}
}

// keptSource points a KEY=FILE entry at a copy, if the file itself may be served changed.
func (v *volume) keptSource(dir, entry string) string {
	key, file := keyAndFile(entry)
	name, data, ok := v.peek(dir, file)
	if !ok || filepath.IsAbs(file) {
		return entry
	}
	_, encrypted := sops.Detect(name, data)
	text, err := v.readable(name, data)
	if err == nil && bytes.Equal(text, data) && !encrypted && !shortcut.MayHoldSchema(data) && !isKustomizationName(file) {
		return entry
	}
	// Beside the original, the same load restriction holds for it.
	v.virtual[name+copySuffix] = data
	copied, _ := filepath.Rel(v.abs(dir), v.abs(name+copySuffix)) // Both are absolute.
	return key + "=" + copied
}
