package manifest

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	yaml2 "go.yaml.in/yaml/v2"
)

func canStartPlain(text string) bool {
	return text != "" && strings.IndexByte("?:,[]{}#&*!|>'\"%@`", text[0]) < 0 && text != "-" && !strings.HasPrefix(text, "- ")
}

// plainPart reads up to a colon that stands alone, a comment or the line's end.
func (q *quick) plainPart() string {
	rest := q.restOfLine()
	end := 0
	for ; end < len(rest); end++ {
		b := rest[end]
		if b == ':' && (end+1 == len(rest) || rest[end+1] == ' ') || b == '#' && end > 0 && rest[end-1] == ' ' {
			break
		}
		q.need(b != '\t')
	}
	q.at += end
	return strings.TrimRight(rest[:end], " ")
}

func (q *quick) plain(parent int) Value {
	text := q.plainPart()
	q.need(canStartPlain(text))
	var folded []byte
	for q.peek(0) == '\n' {
		gap := q.lineBreaks()
		if q.at == len(q.text) || q.at-q.line <= parent || q.peek(0) == '#' {
			break
		}
		if folded == nil {
			folded = []byte(text)
		}
		folded = append(append(folded, fold(gap)...), q.plainPart()...)
		q.need(q.peek(0) != ':')
	}
	q.need(q.peek(0) != ':')
	if folded != nil {
		text = string(folded)
	}
	return q.typed(text)
}

// lineBreaks skips line breaks and the spaces between them, and returns the number of breaks.
func (q *quick) lineBreaks() (count int) {
	for ; q.at < len(q.text) && q.text[q.at] == '\n'; count++ {
		q.at++
		q.line = q.at
		q.skipSpaces()
	}
	q.need(q.peek(0) != '\t')
	return count
}

// fold returns what line breaks within a scalar stand for.
func fold(breaks int) string {
	if breaks == 1 {
		return " "
	}
	return strings.Repeat("\n", breaks-1)
}

func (q *quick) typed(text string) Value {
	if v := q.resolve(text); v != nil {
		return *v
	}
	return text
}

var (
	shortNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,5}[1-9])$`)
	// words holds the plain scalars that some version of YAML reads as a boolean or as null.
	words = map[string]bool{"y": true, "n": true, "yes": true, "no": true, "on": true, "off": true, "true": true, "false": true, "null": true, "~": true}
)

// resolve returns the number, boolean or null that a plain scalar stands for, or nil if the scalar is a string.
func (q *quick) resolve(text string) *Value {
	switch first := text[0]; {
	case first >= '0' && first <= '9' || first == '-' || first == '+' || first == '.':
		if shortNumber.MatchString(text) {
			return new(Value(json.Number(text)))
		}
		// No number, infinity or time has any other character.
		if strings.Trim(text, "0123456789abcdefABCDEFxXoO_+-.,:TtZ inIN") != "" {
			return nil
		}
	case len(text) > len("false") || strings.IndexByte("yYnNtTfFoO~", first) < 0 || !words[strings.ToLower(text)]:
		return nil
	case text == "true" || text == "false":
		return new(Value(text == "true"))
	case text == "null":
		return new(Value)
	}
	var read map[string]Value
	q.need(!q.portable && !strings.Contains(text, "\n") && yaml2.Unmarshal([]byte("v: "+text), &read) == nil)
	v, err := normalize(read["v"])
	q.need(err == nil && (v != json.Number("0") || text[0] != '-')) // Helm keeps the sign of -0.0, which normalize drops.
	if v == text {
		return nil
	}
	return &v
}

var escapes = map[byte]byte{'n': '\n', 't': '\t', 'r': '\r', '"': '"', '\\': '\\', ' ': ' '}

func (q *quick) quoted() string {
	quote := q.text[q.at]
	q.at++
	line := q.restOfLine()
	if end := strings.IndexByte(line, quote); end >= 0 && q.peek(end+1) != quote && !strings.Contains(line[:end], `\`) {
		q.at += end + 1
		return line[:end]
	}
	var text []byte
	// kept is the length without the spaces that a line break would drop.
	for kept := 0; ; {
		q.need(q.at < len(q.text))
		b := q.text[q.at]
		switch {
		case b == '\n':
			text = append(text[:kept], fold(q.lineBreaks())...)
		case b == '\'' && quote == b && q.peek(1) == b:
			text, q.at = append(text, b), q.at+2
		case b == quote:
			q.at++
			return q.stable(string(text))
		case b == '\\' && quote == '"':
			text = q.unescape(text)
		default:
			text, q.at = append(text, b), q.at+1
		}
		if b != ' ' && b != '\t' {
			kept = len(text)
		}
	}
}

func (q *quick) unescape(text []byte) []byte {
	q.at++
	q.need(q.at < len(q.text))
	switch code := q.text[q.at]; code {
	case '\n':
		return append(text, strings.Repeat("\n", q.lineBreaks()-1)...)
	case 'u':
		r, _, rest, err := strconv.UnquoteChar(q.text[q.at-1:], '"')
		q.need(err == nil && printable(r))
		q.at = len(q.text) - len(rest)
		return append(text, string(r)...)
	default:
		q.need(escapes[code] != 0)
		q.at++
		return append(text, escapes[code])
	}
}

// stable gives up on text that Kustomize's encoder does not write faithfully.
func (q *quick) stable(text string) string {
	q.need(!q.portable || !strings.Contains(text, "\n") || strings.IndexByte(" \t\n", text[0]) < 0)
	return text
}

func (q *quick) literal(parent int) string {
	q.at++
	chomping := q.peek(0)
	if chomping == '-' || chomping == '+' {
		q.at++
	}
	q.need(q.endsLine() && (chomping != '+' || !q.portable))
	q.at += len(q.restOfLine())
	var text []byte
	// The first line with content sets the indentation. kept is the length without the empty lines at the end.
	indent, widest, kept := 0, 0, 0
	for q.at+1 < len(q.text) {
		q.at++
		q.line = q.at
		line := q.restOfLine()
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		widest = max(widest, spaces)
		if indent == 0 && spaces < len(line) {
			// If this line is indented no more than the parent, the scalar is empty.
			indent = max(spaces, parent+1)
			q.need(line[spaces] != '\t' && (spaces > parent && spaces == widest || spaces <= parent && !q.portable))
		}
		if spaces < indent && spaces < len(line) {
			break
		}
		q.at += len(line)
		hasContent := indent > 0 && len(line) > indent
		if hasContent {
			text = append(text, line[indent:]...)
		}
		if q.at < len(q.text) {
			text = append(text, '\n')
		}
		if hasContent {
			kept = len(text)
		}
	}
	q.need(indent > 0)
	switch chomping {
	case '+':
		return string(text)
	case '-':
		return q.stable(strings.TrimSuffix(string(text[:kept]), "\n"))
	}
	return q.stable(string(text[:kept]))
}
