package sops

import (
	"fmt"
	"strings"
)

// dotenvFile holds the lines that are not metadata. Quotes mean nothing in it.
type dotenvFile struct {
	lines []string
	meta  fields
}

func unescapeLines(value string) string { return strings.ReplaceAll(value, `\n`, "\n") }

func parseDotenv(text []byte) (file, error) {
	f := &dotenvFile{meta: fields{}}
	for i, line := range strings.Split(string(text), "\n") {
		key, value, assigns := strings.Cut(line, "=")
		switch name, isMeta := strings.CutPrefix(key, "sops_"); {
		case line == "":
		case line[0] != '#' && !assigns:
			return nil, fmt.Errorf("line %d is not NAME=VALUE", i+1)
		case isMeta:
			f.meta[name] = unescapeLines(value)
		default:
			f.lines = append(f.lines, line)
		}
	}
	return f, nil
}

func (f *dotenvFile) metadata() fields { return f.meta }

func (f *dotenvFile) decrypt(w *walker) ([]byte, error) {
	var out []byte
	var at place
	for _, line := range f.lines {
		if text, ok := strings.CutPrefix(line, "#"); ok {
			at = at.after(text)
			out = fmt.Appendf(out, "#%s\n", w.comment(at, text, "\n"))
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		v, err := w.value(at.under(key), unescapeLines(value))
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out, "%s=%s\n", key, strings.ReplaceAll(spell(v), "\n", `\n`))
		at = place{}
	}
	return out, nil
}
