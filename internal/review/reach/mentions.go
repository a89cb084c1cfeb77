package reach

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// libraryDirs are where Jsonnet and similar languages look for an import, in each directory above a file.
var libraryDirs = []string{".", "lib", "vendor"}

var (
	parameter = regexp.MustCompile(`\{\{.*?\}\}|\$\{[^}\n]*\}`)
	// sourcePath matches the path of a source, in an Application or in the values from which a chart makes Applications.
	sourcePath = regexp.MustCompile(`(?m)\bpath["']?[ \t]*[:=][ \t]*["']?([\w.\x00][\w./\x00-]*)`)
	globMark   = strings.NewReplacer("**", Wildcard, "*", Wildcard, "?", Wildcard)
)

// WithWildcards puts a Wildcard in place of each parameter of a template, and of each wildcard of a glob.
func WithWildcards(text string) string {
	return globMark.Replace(parameter.ReplaceAllLiteralString(text, Wildcard))
}

// addMentions adds each path that a file's text names.
func (c *closure) addMentions(file string, data []byte) {
	data = manifest.WithoutNUL(manifest.Readable(data))
	if path.Ext(file) == ".md" {
		return // Documentation links to much that no tool reads.
	}
	text := parameter.ReplaceAllLiteralString(string(data), Wildcard)
	dir := path.Dir(file)
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, isNotInPath) {
		if !words[word] && len(word) < maxPath {
			words[word] = true
			c.addWord(dir, word)
		}
	}
	// Only in an Application does a path that is wholly a parameter, or the root, name more of the repository.
	isApp := bytes.Contains(data, []byte("argoproj.io/v1alpha1"))
	for _, match := range sourcePath.FindAllStringSubmatch(text, -1) {
		name := path.Clean(match[1])
		if isApp && strings.Contains(name, Wildcard) || (isApp || name != ".") && c.kindOf(name) != repo.Missing {
			c.add(name)
		}
	}
}

const maxPath = 1024

func isNotInPath(r rune) bool {
	return r != 0 && r < 0x80 && !strings.ContainsRune("./_-*@+", r) && (r|' ' < 'a' || r|' ' > 'z') && (r < '0' || r > '9')
}

// addWord adds what a word could name, for a file in dir.
func (c *closure) addWord(dir, word string) {
	if at := strings.Index(word, "../"); at >= 0 || word == ".." {
		// Whatever comes before, such as a variable, is taken to be the file's own directory.
		name := Join(dir, globMark.Replace(word[max(at, 0):]))
		if strings.Contains(name, Wildcard) || c.kindOf(name) != repo.Missing {
			c.add(name)
		}
		return
	}
	if path.Ext(word) == "" || strings.ContainsAny(word, Wildcard+"*") {
		return
	}
	for above := dir; ; above = path.Dir(above) {
		for _, library := range libraryDirs {
			if name := path.Join(above, library, word); c.kindOf(name) == repo.File {
				c.add(name)
			}
		}
		if above == "." {
			return
		}
	}
}

// Join is repo.Join for paths that may hold Wildcard. A wildcard may stand for
// several directories, so a path that climbs out of one could lead anywhere.
func Join(dir, name string) string {
	whole := dir + "/" + name
	if at := strings.Index(whole, Wildcard); at >= 0 && !strings.HasPrefix(name, "/") && strings.Contains(whole[at:], "../") {
		return Wildcard + path.Clean(whole[strings.LastIndex(whole, "../")+len("../"):])
	}
	return repo.Join(dir, name)
}
