package align

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/textdiff"
)

// Varying copies from ours into theirs each value that differs in again, which is a second render of ours with other
// random values or other placeholders. In a text, it copies only the lines that differ. It returns the fields that it changed.
//
// Known lists further fields that vary, though the two renders may agree on them by chance.
func Varying(theirs, ours, again manifest.Map, known []manifest.Path) (changed []manifest.Path) {
	for _, path := range slices.Concat(manifest.Differences(ours, again), known) {
		given, own, other := path.Get(theirs), path.Get(ours), path.Get(again)
		if len(path) == 0 || given == nil || own == nil {
			continue
		}
		aligned := own
		givenText, isText := given.(string)
		if ownText, otherText := manifest.Text(own), manifest.Text(other); isText && ownText != otherText && hasLines(ownText) {
			aligned = strings.ReplaceAll(varyingLines(foldPEM(givenText), foldPEM(ownText), foldPEM(otherText)), foldedBreak, "\n")
		}
		if !reflect.DeepEqual(given, aligned) {
			path.Replace(theirs, aligned)
			changed = append(changed, path)
		}
	}
	return changed
}

func hasLines(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

// foldedBreak stands for a line break inside a PEM block.
const foldedBreak = "\x00\x00"

var pemBlock = regexp.MustCompile(`-----BEGIN [A-Z ]+-----[\s\w+/=]*-----END`)

// foldPEM makes one line of each key or certificate, since two random ones share some lines and may differ in their number.
func foldPEM(text string) string {
	return pemBlock.ReplaceAllStringFunc(text, func(block string) string { return strings.ReplaceAll(block, "\n", foldedBreak) })
}

// run is a stretch of lines in which two texts differ, after the lines that they share.
type run struct{ shared, removed, added []string }

func runsOf(before, after string) []run {
	runs := []run{{}}
	for _, line := range textdiff.Lines(before, after) {
		last := &runs[len(runs)-1]
		switch {
		case line.Op == textdiff.Remove:
			last.removed = append(last.removed, line.Text)
		case line.Op == textdiff.Add:
			last.added = append(last.added, line.Text)
		case len(last.removed)+len(last.added) > 0:
			runs = append(runs, run{shared: []string{line.Text}})
		default:
			last.shared = append(last.shared, line.Text)
		}
	}
	return runs
}

// varyingLines returns theirs, with our version of each line that varies.
func varyingLines(theirs, ours, again string) string {
	// fixedStart maps each of our lines that varies to the part of it that does not.
	fixedStart := map[string]string{}
	for _, r := range runsOf(again, ours) {
		for i, line := range r.added {
			fixedStart[line] = ""
			if len(r.removed) > 0 {
				fixedStart[line] = commonStart(line, r.removed[min(i, len(r.removed)-1)])
			}
		}
	}
	var aligned []string
	for _, r := range runsOf(theirs, ours) {
		aligned = append(aligned, r.shared...)
		aligned = append(aligned, alignRun(r.removed, r.added, fixedStart)...)
	}
	return strings.Join(aligned, "")
}

// alignRun replaces each of their lines by the next of our varying lines that starts in the same way.
func alignRun(theirs, ours []string, fixedStart map[string]string) []string {
	aligned := slices.Clone(theirs)
	next := 0
	for _, line := range ours {
		start, varies := fixedStart[line]
		i := slices.IndexFunc(theirs[next:], func(other string) bool { return strings.HasPrefix(other, start) })
		if varies && i >= 0 {
			aligned[next+i] = line
			next += i + 1
		}
	}
	return aligned
}

// wordCharacters are those of a random word, in base64 too.
const wordCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_-"

// commonStart ends before the word in which two lines differ, since two random words may start alike by chance.
func commonStart(a, b string) string {
	a, _, _ = strings.Cut(a, foldedBreak)
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	start := strings.TrimRight(a[:n], wordCharacters)
	if key, _, isAssignment := strings.Cut(a[len(start):n], "="); isAssignment {
		start += key + "="
	}
	return start
}
