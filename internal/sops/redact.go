package sops

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// minRedacted is the shortest text that is hidden. Shorter ones turn up in any sentence.
const minRedacted = 4

// Redactor hides decrypted values in text. The zero value is ready, and it
// is safe for concurrent use.
type Redactor struct {
	mu     sync.Mutex
	values []string
	// texts holds the spellings of the values before the index spelt.
	texts []string
	spelt int
}

// Add notes a value.
func (r *Redactor) Add(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, value)
}

// Contains reports whether text holds a value, in any of the spellings that tools give it.
func (r *Redactor) Contains(text string) bool {
	return slices.ContainsFunc(r.allSpellings(), func(spelling string) bool { return strings.Contains(text, spelling) })
}

// Redact puts a mark in place of each run of text that spells one or more values.
func (r *Redactor) Redact(text string) string {
	if !r.Contains(text) {
		return text
	}
	// Marking the bytes first deals with values that overlap.
	isSecret := make([]bool, len(text))
	for _, spelling := range r.allSpellings() {
		for from := 0; ; {
			i := strings.Index(text[from:], spelling)
			if i < 0 {
				break
			}
			for j := range len(spelling) {
				isSecret[from+i+j] = true
			}
			from += i + len(spelling)
		}
	}
	var out strings.Builder
	for start := 0; start < len(text); {
		end := start + 1
		for end < len(text) && isSecret[end] == isSecret[start] {
			end++
		}
		if isSecret[start] {
			out.WriteString("[decrypted]")
		} else {
			out.WriteString(text[start:end])
		}
		start = end
	}
	return out.String()
}

// allSpellings works out a value's spellings on first use, since most renders redact nothing.
func (r *Redactor) allSpellings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; r.spelt < len(r.values); r.spelt++ {
		for _, spelling := range slices.Compact(spellings(r.values[r.spelt])) {
			if len(spelling) >= minRedacted {
				r.texts = append(r.texts, spelling)
			}
		}
	}
	return r.texts
}

// base64Line is where Kustomize breaks a Secret's data.
const base64Line = 70

func spellings(value string) []string {
	quoted := strconv.Quote(value)
	escaped, _ := json.Marshal(value) // A string always encodes.
	all := []string{quoted[1 : len(quoted)-1], string(escaped[1 : len(escaped)-1]), strings.ReplaceAll(value, "'", "''")}
	for line := range strings.Lines(value) {
		all = append(all, strings.TrimSpace(line))
	}
	if len(value) >= minRedacted {
		for encoded := base64.StdEncoding.EncodeToString([]byte(value)); encoded != ""; {
			n := min(len(encoded), base64Line)
			all, encoded = append(all, encoded[:n]), encoded[n:]
		}
	}
	return all
}
