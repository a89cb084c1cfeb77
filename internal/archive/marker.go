package archive

import (
	"archive/tar"
	"io"
	"path"
	"slices"
	"strings"
)

// Marker is what is left of a checkout when the repo-server's exclusions cover every file but .git/HEAD.
type Marker struct {
	// Head is the content of .git/HEAD, which is normally a commit id.
	Head string
}

// maxHead is well above the length of a commit id, or of a branch's name.
const maxHead = 1024

// gitEntries sums up an archive's entries for Git's own files, none of which is kept.
type gitEntries struct {
	found *Marker
	// hasOthers means that the archive has more of .git than a marker has.
	hasOthers bool
}

func (g *gitEntries) add(h *tar.Header, content io.Reader) error {
	name, isFile := path.Clean(h.Name), h.Typeflag == tar.TypeReg
	switch {
	case name == ".git/HEAD" && isFile:
		head, err := io.ReadAll(io.LimitReader(content, maxHead))
		g.found = &Marker{Head: strings.TrimSpace(string(head))}
		return err
	case name == ".git" && isFile:
		// A request that is narrowed to a submodule has only this file, which points at the submodule's clone.
		g.found = &Marker{}
	case name != ".git" && !strings.HasPrefix(name, ".git/H"):
		g.hasOthers = true
	}
	return nil
}

// marker returns nil for an archive that holds the repository's files. Names that start with
// a dot do not count as the repository's files, since the exclusions need several patterns to cover those.
func (g *gitEntries) marker(nodes []Node) *Marker {
	if g.hasOthers || slices.ContainsFunc(nodes, func(n Node) bool { return !strings.HasPrefix(n.Name, ".") }) {
		return nil
	}
	return g.found
}
