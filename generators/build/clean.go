package build

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// cleanSource cleans the files that a build's programs interpret, as those take
// a carriage return or a byte order mark for part of a word. All others keep
// their bytes, since a build may embed them.
func cleanSource(name string, data []byte) ([]byte, error) {
	base := path.Base(name)
	made, isTemplate := strings.CutSuffix(base, ".in")
	ext := path.Ext(made)
	isRecipe := slices.Contains(makefiles, made) || slices.Contains(configureFiles, made) || ext == ".mk" || ext == ".am" || ext == ".m4"
	isManifestTemplate := isTemplate && (manifest.HasExtension(made) || ext == ".jsonnet" || ext == ".libsonnet")
	switch {
	case isRecipe || isManifestTemplate:
		text := manifest.Clean(data)
		if strings.HasPrefix(base, "._") {
			return text, nil // macOS keeps a file's attributes under this name, in binary.
		}
		return text, manifest.RefuseNUL(name, text)
	case manifest.HasExtension(base):
		text := manifest.Clean(data)
		if !manifest.LooksLikeManifest(text) {
			return data, nil
		}
		// Recipes join manifests with cat, which leaves each file's encoding in the middle.
		if len(text) != len(data) {
			data = text
		}
		return data, manifest.RefuseNUL(name, text)
	case hasSpoiledShebang(data):
		return manifest.Clean(data), nil
	}
	return data, nil
}

// hasSpoiledShebang reports a script that cannot be started as it was saved.
func hasSpoiledShebang(data []byte) bool {
	const enough = 256
	head := data[:min(len(data), enough)]
	line, _, whole := bytes.Cut(manifest.Clean(head), []byte("\n"))
	return whole && bytes.HasPrefix(line, []byte("#!")) && !bytes.HasPrefix(head, slices.Concat(line, []byte("\n")))
}
