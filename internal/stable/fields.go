package stable

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// field is a field of the output that differs between the two sides, and so depends on a random function.
type field struct {
	// file, object and path find the field in any probe. They are no part of a place.
	file   string
	object int
	path   manifest.Path

	// inSecret is true for an entry of a Secret's data or stringData.
	inSecret   bool
	objectName string
	// labels name the object and the field, with nothing random in them.
	labels []string
	// text is the field's value on each side.
	text [2]string
}

// changedFields compares the files of the two sides.
func changedFields(chart Chart, first, second map[string]string) (fields []*field, err error) {
	for _, file := range slices.Sorted(maps.Keys(first)) {
		if first[file] == second[file] {
			continue
		}
		inFirst, firstErr := chart.Parse(file, first[file])
		inSecond, secondErr := chart.Parse(file, second[file])
		if err := cmp.Or(firstErr, secondErr); err != nil {
			return nil, err
		}
		if len(inFirst) != len(inSecond) {
			return nil, errSteered
		}
		for i := range inFirst {
			sides := [2]manifest.Object{inFirst[i], inSecond[i]}
			for _, path := range manifest.Differences(sides[firstSide].Data, sides[secondSide].Data) {
				f := newField(sides, path, chart.Namespace)
				f.file, f.object = file, i
				fields = append(fields, f)
			}
		}
	}
	return fields, nil
}

func newField(sides [2]manifest.Object, path manifest.Path, namespace string) *field {
	// A chart may start to name the release's namespace, or move to a new version of an API.
	first, second := sides[firstSide].Identity(namespace), sides[secondSide].Identity(namespace)
	f := &field{path: path, objectName: fixedPart(first.Name, second.Name)}
	f.labels = []string{first.Group, first.Kind, fixedPart(first.Namespace, second.Namespace), f.objectName}
	f.inSecret = first.Group == "" && first.Kind == "Secret" && len(path) > 0 && (path[0].Key == "data" || path[0].Key == "stringData")
	for i, step := range path {
		label := step.Key
		switch {
		case f.inSecret && i == 0:
			label = "data"
		case step.InList:
			label = itemLabel(path[:i+1], sides)
		}
		f.labels = append(f.labels, label)
	}
	f.text = [2]string{f.textIn(sides[firstSide]), f.textIn(sides[secondSide])}
	return f
}

// itemLabel prefers an item's name to its index, so that a chart can add a variable or a container before the item.
func itemLabel(path manifest.Path, sides [2]manifest.Object) string {
	first, second := manifest.Text(path.Get(sides[firstSide].Data), "name"), manifest.Text(path.Get(sides[secondSide].Data), "name")
	if first == "" {
		return strconv.Itoa(path[len(path)-1].Index)
	}
	return "name=" + fixedPart(first, second)
}

// fixedPart turns a name with a random part, such as "migrate-x7k2p", into "migrate-*".
func fixedPart(first, second string) string {
	if first == second {
		return first
	}
	prefix := first[:firstDifference(first, second)]
	return prefix[:strings.LastIndexAny(prefix, "-._")+1] + "*"
}

func firstDifference(a, b string) int {
	at := 0
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	return at
}

// textIn returns the field's value. It decodes a Secret's data, so that data and stringData give the same text.
func (f *field) textIn(o manifest.Object) string {
	value := f.path.Get(o.Data)
	text, isText := value.(string)
	if !isText {
		return string(manifest.AppendJSON(nil, value))
	}
	if f.inSecret && f.path[0].Key == "data" {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			return string(decoded)
		}
	}
	return text
}

// endedWord matches a word and the character after it. All of base64's characters count as a word's, so random text ends no word.
var endedWord = regexp.MustCompile(`([A-Za-z][\w.+/-]*)[^\w.+/-]`)

// keyBefore tells apart the values in a configuration file. For an offset in the second side's
// text, it returns the word before that offset on its line, as in "db_password = VALUE", or "".
func (f *field) keyBefore(offset int) string {
	before := f.text[secondSide][:offset]
	words := endedWord.FindAllStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:], -1)
	if len(words) == 0 {
		return ""
	}
	last := words[len(words)-1]
	if !strings.Contains(f.text[firstSide], last[0]) {
		return "" // The word is itself random.
	}
	return last[1]
}
