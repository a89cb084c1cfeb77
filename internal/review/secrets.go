package review

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/render"
	"github.com/slipway/slipway/internal/sops"
)

// secrets hides the values that any app has decrypted, as an app can hand one to its children. It is nil if there are none.
type secrets struct{ sops.Redactor }

func secretsOf(trees ...Tree) (s *secrets) {
	seen := map[string]bool{}
	for n := range slices.Concat(trees...).All() {
		for _, result := range n.results {
			for _, value := range result.Secrets {
				if s == nil {
					s = &secrets{}
				}
				if !seen[value] {
					seen[value] = true
					s.Add(value)
				}
			}
		}
	}
	return s
}

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{8,}={0,2}`)

// hide also finds a value inside longer text that has been encoded.
func (s *secrets) hide(text, mark string) string {
	if s == nil {
		return text
	}
	return s.Replace(base64Word.ReplaceAllStringFunc(text, func(word string) string {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(word, "=")) // What does decode is enough.
		if s.Replace(string(decoded), "") != string(decoded) {
			return mark
		}
		return word
	}), mark)
}

// hideLines comes after the comparison, so that a line in which only a secret changed is still shown.
func (s *secrets) hideLines(lines []line) []line {
	if s == nil {
		return lines
	}
	removed := map[string]bool{}
	for i, l := range lines {
		lines[i].text = s.hide(l.text, hiddenMark)
		if l.op == '-' {
			removed[lines[i].text] = true
		} else if l.op == '+' && removed[lines[i].text] {
			lines[i].text = s.hide(l.text, changedMark)
		}
	}
	return lines
}

// standInChanges shows each changed ciphertext whose stand-in is in no object, as
// with a flag or a value that only a condition tests.
func standInChanges(p pair) (changes []Change) {
	was, is := p.old.standIns(), p.now.standIns()
	for _, at := range slices.Sorted(maps.Keys(is)) {
		encoded := base64.StdEncoding.EncodeToString([]byte(is[at]))
		if was[at] == "" || was[at] == is[at] || slices.ContainsFunc(p.now.Manifests, func(m render.Manifest) bool {
			return strings.Contains(m.JSON, is[at]) || strings.Contains(m.JSON, encoded)
		}) {
			continue
		}
		file, key, _ := strings.Cut(at, ": ")
		if len(changes) == 0 || changes[len(changes)-1].Name != file {
			changes = append(changes, Change{Action: Changed, App: p.name, Kind: "encrypted file", Name: file})
		}
		c := &changes[len(changes)-1]
		c.lines = append(c.lines, line{op: '-', text: key + ": " + hiddenMark + "\n"}, line{op: '+', text: key + ": " + changedMark + "\n"})
		c.Diff = hunks(c.lines)
	}
	return changes
}

func (n *Node) standIns() map[string]string {
	all := map[string]string{}
	for _, result := range n.results {
		maps.Copy(all, result.StandIns)
	}
	return all
}
