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
func cleanSource(name string, data []byte) []byte {
	base := path.Base(name)
	made, isTemplate := strings.CutSuffix(base, ".in")
	switch ext := path.Ext(made); {
	case slices.Contains(makefiles, made), slices.Contains(configureFiles, made), ext == ".mk", ext == ".am", ext == ".m4":
		return manifest.Clean(data)
	case isTemplate && (manifest.HasExtension(made) || ext == ".jsonnet" || ext == ".libsonnet"):
		return manifest.Clean(data)
	case manifest.HasExtension(base):
		// Recipes join manifests with cat, which leaves each one's encoding in the middle.
		if text := manifest.Clean(data); len(text) != len(data) && manifest.LooksLikeManifest(text) {
			return text
		}
	case hasSpoiledShebang(data):
		return manifest.Clean(data)
	}
	return data
}

// hasSpoiledShebang reports a script that cannot be started as it was saved.
func hasSpoiledShebang(data []byte) bool {
	const enough = 256
	head := data[:min(len(data), enough)]
	line, _, whole := bytes.Cut(manifest.Clean(head), []byte("\n"))
	return whole && bytes.HasPrefix(line, []byte("#!")) && !bytes.HasPrefix(head, slices.Concat(line, []byte("\n")))
}
