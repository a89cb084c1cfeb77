package manifest

import (
	"strings"
	"unicode/utf8"
)

// quick reads the part of YAML that nearly all manifests keep to: block maps and lists,
// one-line flow collections, and plain, quoted and literal scalars. It gives up on
// everything else, mistakes included, so the library still decides every hard case and
// words every error. It exists because parsing is most of a large render;
// BenchmarkQuickReader compares it with the library.
type quick struct {
	text string
	// at is the offset of the next byte, and line is the offset at which that byte's line starts.
	at, line int
	// depthLeft is how many more levels may nest.
	depthLeft int
	// portable makes the reader also give up on a value that could change under another
	// version of YAML, or by being written and read again.
	portable bool
}

// giveUp is the panic that leaves the text to the library. readQuickly recovers it.
type giveUp struct{}

// need gives up unless ok is true.
func (*quick) need(ok bool) {
	if !ok {
		panic(giveUp{})
	}
}

// quickDepth is well above that of real manifests.
const quickDepth = 100

// ReadPortable reads one map of plain block YAML. It returns nil unless it is
// sure that Kustomize would give the same map back.
func ReadPortable(text []byte) Map {
	docs, _ := readQuickly(string(text), quick{depthLeft: quickDepth, portable: true})
	if len(docs) != 1 {
		return nil
	}
	return Fields(docs[0])
}

// readQuickly returns the documents of a stream of maps, without the empty ones.
func readQuickly(stream string, q quick) (docs []Value, ok bool) {
	defer func() {
		if cause := recover(); cause == (giveUp{}) {
			docs = nil
		} else if cause != nil {
			panic(cause)
		}
	}()
	q.need(isPlainText(stream) && !strings.HasPrefix(stream, "...") && !strings.Contains(stream, "\n..."))
	for stream != "" {
		q.at, q.line = 0, 0
		q.text, stream = cutDocument(stream)
		if strings.HasPrefix(q.text, "---") {
			q.at = len("---")
			q.need(q.endsLine())
		}
		if column := q.skip(); column >= 0 {
			docs = append(docs, q.mapping(column))
			q.need(q.skip() < 0)
		}
	}
	return docs, true
}

func cutDocument(stream string) (first, rest string) {
	if i := strings.Index(stream, "\n---"); i >= 0 {
		return stream[:i+1], stream[i+1:]
	}
	return stream, ""
}

// isPlainText reports whether text has only printable characters, tabs and line feeds.
func isPlainText(text string) bool {
	for i := 0; i < len(text); i++ {
		if b := text[i]; b-' ' >= 0x7f-' ' && b != '\n' && b != '\t' {
			r, size := utf8.DecodeRuneInString(text[i:])
			if size == 1 || !printable(r) {
				return false
			}
			i += size - 1
		}
	}
	return true
}

// peek returns a byte without consuming it. Past the end of the text, it returns a newline.
func (q *quick) peek(ahead int) byte {
	if q.at+ahead < len(q.text) {
		return q.text[q.at+ahead]
	}
	return '\n'
}

func (q *quick) skipSpaces() {
	for q.at < len(q.text) && q.text[q.at] == ' ' {
		q.at++
	}
}

func (q *quick) restOfLine() string {
	rest := q.text[q.at:]
	if end := strings.IndexByte(rest, '\n'); end >= 0 {
		return rest[:end]
	}
	return rest
}

// endsLine skips spaces, and reports whether at most a comment follows.
func (q *quick) endsLine() bool {
	q.skipSpaces()
	return q.peek(0) == '\n' || q.peek(0) == '#' && q.text[q.at-1] == ' '
}

// skip goes to the next content and returns its column, or -1 at the end.
func (q *quick) skip() int {
	for q.skipSpaces(); q.at < len(q.text); q.skipSpaces() {
		switch q.text[q.at] {
		case '\n':
			q.at++
			q.line = q.at
		case '#':
			q.at += len(q.restOfLine())
		default:
			return q.at - q.line
		}
	}
	return -1
}

// isMark reports whether the next byte is mark, followed by a space or the end of the line.
func (q *quick) isMark(mark byte) bool {
	return q.peek(0) == mark && (q.peek(1) == ' ' || q.peek(1) == '\n')
}

func (q *quick) descend() {
	q.depthLeft--
	q.need(q.depthLeft > 0)
}

// node reads whatever starts here, within a collection at the column parent.
func (q *quick) node(parent int) Value {
	start, line := q.at, q.line
	if q.isMark('-') {
		return q.sequence(start - line)
	}
	_, isKey := q.key()
	q.at, q.line = start, line
	if isKey {
		return q.mapping(start - line)
	}
	return q.value(parent)
}

func (q *quick) mapping(column int) Map {
	q.descend()
	m := Map{}
	for next := column; next >= column; next = q.skip() {
		key, isKey := q.key()
		q.need(isKey && next == column)
		var v Value
		if !q.endsLine() {
			v = q.value(column)
		} else if below := q.skip(); below > column || below == column && q.isMark('-') {
			v = q.node(column)
		}
		size := len(m)
		m[key] = v
		q.need(len(m) > size)
	}
	q.depthLeft++
	return m
}

func (q *quick) sequence(column int) (items []Value) {
	q.descend()
	for q.skip() == column && q.isMark('-') {
		q.at++
		var v Value
		if !q.endsLine() || q.skip() > column {
			v = q.node(column)
		}
		q.need(v != nil || !q.portable)
		items = append(items, v)
	}
	q.need(q.skip() <= column)
	q.depthLeft++
	return items
}

// key reads a key and its colon, if that is what comes next.
func (q *quick) key() (key string, ok bool) {
	start, line := q.at, q.line
	switch q.peek(0) {
	case '"', '\'':
		key = q.quoted()
		if !q.isMark(':') {
			return "", false
		}
	case '[', '{', '|':
		return "", false
	default:
		key = q.plainPart()
		if !q.isMark(':') {
			return "", false
		}
		q.need(canStartPlain(key) && q.resolve(key) == nil)
	}
	q.need(q.line == line && q.at-start < maxImplicitKey && key != "<<")
	q.at++
	return key, true
}

// value reads a scalar or a flow collection, which ends its line.
func (q *quick) value(parent int) (v Value) {
	switch q.peek(0) {
	case '|':
		return q.literal(parent)
	case '"', '\'', '[', '{':
		v = q.flow()
		q.need(q.endsLine())
		return v
	}
	return q.plain(parent)
}

func (q *quick) flow() (v Value) {
	q.skipSpaces()
	switch q.peek(0) {
	case '"', '\'':
		return q.quoted()
	case '[':
		items := []Value{}
		q.eachInFlow(']', func() {
			items = append(items, q.flow())
			q.need(items[len(items)-1] != nil || !q.portable)
		})
		return items
	case '{':
		m := Map{}
		q.eachInFlow('}', func() {
			start, line, size := q.at, q.line, len(m)
			key, isText := q.flow().(string)
			q.need(isText && key != "<<" && q.line == line && q.at-start < maxImplicitKey && q.peek(0) == ':' && q.peek(1) == ' ')
			q.at++
			m[key] = q.flow()
			q.need(len(m) > size)
		})
		return m
	}
	start := q.at
	for !strings.ContainsRune(",[]{}?#\t\n", rune(q.peek(0))) && !q.isMark(':') {
		q.at++
	}
	text := strings.TrimRight(q.text[start:q.at], " ")
	q.need(canStartPlain(text) && !strings.HasSuffix(text, ":"))
	return q.typed(text)
}

func (q *quick) eachInFlow(end byte, readItem func()) {
	q.descend()
	q.at++
	for q.skipSpaces(); q.peek(0) != end; q.skipSpaces() {
		readItem()
		q.skipSpaces()
		if q.peek(0) != end {
			q.need(q.peek(0) == ',')
			q.at++
		}
	}
	q.at++
	q.depthLeft++
}
