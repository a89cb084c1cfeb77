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
	// texts holds the spellings of those values that Replace has seen.
	texts []string
	spelt int
}

// Add notes a value.
func (r *Redactor) Add(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, value)
}

// Values returns those that were added.
func (r *Redactor) Values() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

// Redact is Replace with the mark that messages have.
func (r *Redactor) Redact(message string) string { return r.Replace(message, "[decrypted]") }

// Replace puts a mark in place of each value in message, in the spellings that tools give it.
func (r *Redactor) Replace(message, mark string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) == 0 {
		return message
	}
	for ; r.spelt < len(r.values); r.spelt++ {
		r.texts = append(r.texts, slices.Compact(spellings(r.values[r.spelt]))...)
	}
	// Marking first deals with values that overlap.
	hidden := make([]bool, len(message))
	for _, text := range r.texts {
		for from := 0; len(text) >= minRedacted; {
			i := strings.Index(message[from:], text)
			if i < 0 {
				break
			}
			for j := range len(text) {
				hidden[from+i+j] = true
			}
			from += i + len(text)
		}
	}
	var out strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(mark)
		}
	}
	return out.String()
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
