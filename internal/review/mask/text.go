package mask

import (
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/textdiff"
)

// leastBetween is how many letters and digits the lines between two hidden lines need, to be shown.
const leastBetween = 8

// span is the hidden part of a line. First and last count the bytes, at the line's start and end, that are outside that part.
type span struct {
	isHidden    bool
	first, last int
}

// Text returns actual with a fingerprint in place of each line that a decoy lacks.
// Such a line keeps the whole words at its start and its end that every decoy has too.
func (r Reason) Text(actual string, decoys ...string) string {
	lines := strings.Split(actual, "\n")
	spans := make([]span, len(lines))
	for _, decoy := range decoys {
		if decoy != actual {
			compareLines(actual, decoy, spans)
		}
	}
	var shown []string
	for i := 0; i < len(lines); i++ {
		if !spans[i].isHidden {
			shown = append(shown, lines[i])
			continue
		}
		start, end := keptParts(lines[i], spans[i])
		// Lines that are wholly hidden become one line, as their number could reveal a secret.
		text := lines[i]
		for end == "" && i+1 < len(lines) && spans[i+1].isHidden {
			nextStart, nextEnd := keptParts(lines[i+1], spans[i+1])
			if strings.TrimSpace(nextStart) != "" {
				break
			}
			i++
			text, end = text+"\n"+lines[i], nextEnd
		}
		shown = append(shown, start+r.Fingerprint(text[len(start):len(text)-len(end)])+end)
	}
	return strings.Join(shown, "\n")
}

// block is a run of lines that differs between two texts, or that does not.
type block struct {
	differs       bool
	actual, decoy []string
}

// compareLines widens the spans to cover what a decoy lacks.
func compareLines(actual, decoy string, spans []span) {
	at := 0
	for _, b := range blocksOf(actual, decoy) {
		for i, line := range b.actual {
			if b.differs {
				spans[at+i] = spans[at+i].with(b.spanOf(i, line))
			}
		}
		at += len(b.actual)
	}
}

// blocksOf splits two texts into blocks. Equal lines between two blocks that differ may be equal only
// by chance, so they count as differing too unless they have leastBetween letters and digits.
func blocksOf(actual, decoy string) (blocks []block) {
	for _, line := range textdiff.Lines(actual+"\n", decoy+"\n") {
		differs, last := line.Op != textdiff.Keep, len(blocks)-1
		switch {
		case differs && last > 0 && !blocks[last].differs && wordLength(strings.Join(blocks[last].actual, "")) < leastBetween:
			earlier := &blocks[last-1]
			earlier.actual = append(earlier.actual, blocks[last].actual...)
			earlier.decoy = append(earlier.decoy, blocks[last].decoy...)
			blocks = blocks[:last]
		case last < 0 || blocks[last].differs != differs:
			blocks = append(blocks, block{differs: differs})
		}
		b, text := &blocks[len(blocks)-1], strings.TrimSuffix(line.Text, "\n")
		if line.Op != textdiff.Add {
			b.actual = append(b.actual, text)
		}
		if line.Op != textdiff.Remove {
			b.decoy = append(b.decoy, text)
		}
	}
	return blocks
}

// spanOf compares a line with the decoy's line in the same place.
// If the decoy has another number of lines, only the start and the end of the block have such a line.
func (b block) spanOf(i int, line string) span {
	s := span{isHidden: true}
	switch {
	case len(b.decoy) == len(b.actual) && line == b.decoy[i] && wordLength(line) >= leastItem:
		return span{}
	case len(b.decoy) == len(b.actual) && line != b.decoy[i]:
		s.first, s.last = commonStart(line, b.decoy[i]), commonEnd(line, b.decoy[i])
	case len(b.decoy) != len(b.actual) && len(b.decoy) > 0:
		if i == 0 {
			s.first = commonStart(line, b.decoy[0])
		}
		if i == len(b.actual)-1 {
			s.last = commonEnd(line, b.decoy[len(b.decoy)-1])
		}
	}
	return s
}

func (s span) with(other span) span {
	switch {
	case !other.isHidden:
		return s
	case !s.isHidden:
		return other
	}
	return span{true, min(s.first, other.first), min(s.last, other.last)}
}

// A kept part ends with a word and its separator. Further punctuation could
// belong to the secret, and a word of one character could be equal by chance.
var (
	keptStart = regexp.MustCompile(`^.*[A-Za-z0-9]{2}["']?(?:://|[ \t]*[=:][ \t]*|[ \t]+|[-_./@,])`)
	keptEnd   = regexp.MustCompile(`(?::? |[-_./@:,])[A-Za-z0-9]{2}.*$`)
)

// keptParts returns the start and the end of a hidden line that may be shown.
func keptParts(line string, s span) (start, end string) {
	start = keptStart.FindString(line[:s.first])
	if start == "" {
		start = line[:len(line[:s.first])-len(strings.TrimLeft(line[:s.first], " \t"))]
	}
	return start, keptEnd.FindString(line[max(len(start), len(line)-s.last):])
}

// wordLength counts letters and digits.
func wordLength(text string) (count int) {
	for _, c := range []byte(text) {
		if c >= '0' && c <= '9' || c|' ' >= 'a' && c|' ' <= 'z' {
			count++
		}
	}
	return count
}

func commonStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func commonEnd(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	return length
}

// Message returns an error or a warning as it may be shown. Decoys holds the
// messages of the render with decoys, and extras those of a further render, if there was one.
func (r Reason) Message(actual string, decoys, extras []string) string {
	if len(decoys) == 0 {
		return Display(r.Fingerprint(actual))
	}
	shared := func(other string) int { return commonStart(actual, other) + commonEnd(actual, other) }
	byShared := func(a, b string) int { return shared(a) - shared(b) }
	others := []string{slices.MaxFunc(decoys, byShared)}
	// With other booleans, the further render may have failed for another reason, and its message then has far less in common.
	if len(extras) > 0 {
		if closest := slices.MaxFunc(extras, byShared); shared(closest) >= min(shared(others[0]), len(actual))/2 {
			others = append(others, closest)
		}
	}
	return Display(r.Text(actual, others...))
}
