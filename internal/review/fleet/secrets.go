package fleet

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/sops"
)

// secrets finds the values that any app has decrypted, in the text of every app, since
// an app can hand a value to its children. It is nil if nothing was decrypted.
type secrets struct {
	values sops.Redactor
	// sortedLines holds each line of each value.
	sortedLines []string
	// checkoutFiles names the files that were read from the checkout. Their names are no secret.
	checkoutFiles map[string]bool
}

func secretsOf(sides ...*side) *secrets {
	decrypted := map[string]bool{}
	for _, side := range sides {
		for n := range side.top.all() {
			for _, result := range n.output.results {
				for _, value := range result.Secrets {
					decrypted[value] = true
				}
			}
		}
	}
	if len(decrypted) == 0 {
		return nil
	}
	s := &secrets{checkoutFiles: map[string]bool{}}
	for value := range decrypted {
		s.values.Add(value)
		for line := range strings.Lines(value) {
			s.sortedLines = append(s.sortedLines, strings.TrimSpace(line))
		}
	}
	slices.Sort(s.sortedLines)
	for _, side := range sides {
		s.addCheckoutFiles(side)
	}
	return s
}

func (s *secrets) addCheckoutFiles(side *side) {
	for _, name := range side.searched {
		s.checkoutFiles[name] = true
	}
	for n := range side.top.all() {
		for _, name := range n.filesRead(side.checkout) {
			s.checkoutFiles[name] = true
		}
	}
}

// hide replaces each secret in text by Hidden.
func (s *secrets) hide(text string) string { return Display(s.conceal(text)) }

func (s *secrets) hideEach(texts []string) (hidden []string) {
	for _, text := range texts {
		hidden = append(hidden, s.hide(text))
	}
	return hidden
}

// hideFileName leaves the name of a file in the checkout as it is, so that an annotation can point at the file.
func (s *secrets) hideFileName(name string) string {
	if s == nil || s.checkoutFiles[name] {
		return name
	}
	return s.hide(name)
}

var base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{8,}={0,2}`)

// conceal replaces each secret in text by its fingerprint. It also finds a secret inside longer text in base64.
func (s *secrets) conceal(text string) string {
	if s == nil {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range base64Word.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(word, "=")) // The part that does decode is enough.
		if s.values.Contains(string(decoded)) {
			out.WriteString(s.values.ReplaceFunc(text[done:at[0]], s.fingerprintLines))
			out.WriteString(s.fingerprint(word))
			done = at[1]
		}
	}
	out.WriteString(s.values.ReplaceFunc(text[done:], s.fingerprintLines))
	return out.String()
}

// fingerprintLines gives each line of a secret its own fingerprint, so that a diff shows which line changed.
func (s *secrets) fingerprintLines(secret string) string {
	lines := strings.Split(secret, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = s.fingerprint(line)
		}
	}
	return strings.Join(lines, "\n")
}
