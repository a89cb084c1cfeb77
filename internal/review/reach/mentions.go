package reach

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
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

var (
	comment = regexp.MustCompile(`(?m)(^|[ \t])#([^@!\n].*)?$`)
	// isObject matches a Kubernetes object, which only holds data unless namesFiles matches too.
	isObject   = regexp.MustCompile(`(?m)^(metadata:|\{\s*"?apiVersion"?:)`)
	namesFiles = regexp.MustCompile(`config\.k8s\.io|config\.kubernetes\.io/function` +
		`|apiVersion: *builtin|viaduct\.ai|fluxcd\.io|tanka\.dev|#@`)
	// isApp matches a file with an Application, in which a path that is the root, or is wholly a parameter, names much of the repository.
	isApp = regexp.MustCompile(`argoproj\.io/v1alpha1(?s:.*)\bApplication|\bApplication(?s:.*)argoproj\.io/v1alpha1`)
)

// addMentions adds each path that a file's text names.
func (c *closure) addMentions(file string, data []byte) {
	if path.Ext(file) == ".md" {
		return // Documentation links to much that no tool reads.
	}
	text := string(manifest.WithoutNUL(manifest.Readable(data)))
	holdsApp := strings.Contains(text, "argoproj.io/v1alpha1") && isApp.MatchString(text)
	if manifest.HasExtension(file) {
		if holdsApp && c.Examined[file] || !holdsApp && isObject.MatchString(text) && !namesFiles.MatchString(text) {
			return
		}
		text = comment.ReplaceAllString(text, "")
	}
	text = parameter.ReplaceAllLiteralString(text, Wildcard)
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(text, isNotInPath) {
		if !words[word] && len(word) < maxPath {
			words[word] = true
			c.addWord(file, word)
		}
	}
	for _, match := range sourcePath.FindAllStringSubmatch(text, -1) {
		name := path.Clean(match[1])
		if holdsApp && strings.Contains(name, Wildcard) || (holdsApp || name != ".") && c.kindOf(name) != repo.Missing {
			c.add(name)
		}
	}
}

const maxPath = 1024

func isNotInPath(r rune) bool {
	return r != 0 && r < 0x80 && !strings.ContainsRune("./_-*@+$", r) && (r|' ' < 'a' || r|' ' > 'z') && (r < '0' || r > '9')
}

// addWord adds what a word in a file could name.
func (c *closure) addWord(file, word string) {
	dir := path.Dir(file)
	if at := strings.Index(word, "../"); at >= 0 || word == ".." {
		// Whatever comes before, such as a variable, is taken to be the file's own directory.
		name := Join(dir, globMark.Replace(word[max(at, 0):]))
		// A script climbs to a directory above it only to name something below that directory later.
		if repo.Within(name, dir) && !manifest.HasExtension(file) {
			return
		}
		if strings.Contains(name, Wildcard) || c.kindOf(name) != repo.Missing {
			c.add(name)
		}
		return
	}
	first, rest, _ := strings.Cut(word, "/")
	if rest != "" && (strings.HasPrefix(first, "$") || first == Wildcard) {
		c.addFromAbove(dir, rest, repo.File, repo.Dir)
	} else if path.Ext(word) != "" {
		c.addFromAbove(dir, word, repo.File)
	}
}

// addFromAbove adds each path of one of the kinds that a name leads to, from dir or from a directory above it.
func (c *closure) addFromAbove(dir, name string, kinds ...repo.Kind) {
	if strings.ContainsAny(name, Wildcard+"*$") || !filepath.IsLocal(name) || path.Clean(name) == "." {
		return
	}
	for ; ; dir = path.Dir(dir) {
		for _, library := range libraryDirs {
			if found := path.Join(dir, library, name); slices.Contains(kinds, c.kindOf(found)) {
				c.add(found)
			}
		}
		if dir == "." {
			return
		}
	}
}

// Join is repo.Join for paths that may hold Wildcard. A wildcard may stand for
// several directories, so a path that climbs out of one could lead anywhere.
func Join(dir, name string) string {
	whole := dir + "/" + name
	at := strings.Index(whole, Wildcard)
	if at < 0 || strings.HasPrefix(name, "/") || !strings.Contains(whole[at:], "../") {
		return repo.Join(dir, name)
	}
	afterClimb := path.Clean(whole[strings.LastIndex(whole, "../")+len("../"):])
	if afterClimb == "." || afterClimb == ".." {
		return "." // The path names a directory above the wildcard, which may be the root.
	}
	return Wildcard + afterClimb
}
