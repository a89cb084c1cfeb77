package sops

import (
	"fmt"
	"regexp"
	"strings"
)

// iniFile is rewritten in place, which keeps the layout that SOPS gave it.
type iniFile struct {
	entries []iniEntry
	meta    fields
}

// iniEntry is a section's heading, a comment, an assignment or an empty line.
type iniEntry struct {
	// lead is the text up to the value or comment, or else all of it.
	lead, section, key, value, comment string
}

var iniLine = regexp.MustCompile(`\A(?:` +
	`(?P<lead>\[(?P<section>.*)\] *| *)` +
	`|(?P<lead>[;#] ?)(?P<comment>.*)` +
	"|(?P<lead>(?P<key>`.*?`|.*?) *= ?)(?P<value>\"\"\"(?s:.*?)\"\"\"|.*)" +
	`)(?:\n|\z)`)

func parseINI(text []byte) (file, error) {
	f := &iniFile{meta: fields{}}
	section := "DEFAULT"
	for rest := text; len(rest) > 0; {
		m := iniLine.FindSubmatchIndex(rest)
		if m == nil {
			return nil, fmt.Errorf("line %d is not valid INI", 1+strings.Count(string(text[:len(text)-len(rest)]), "\n"))
		}
		part := func(name string) string { return string(iniLine.Expand(nil, []byte("$"+name), rest, m)) }
		if name := part("section"); name != "" {
			section = name
		}
		e := iniEntry{part("lead"), section, unquoteINI(part("key")), unquoteINI(part("value")), part("comment")}
		if section == "sops" {
			f.meta[e.key] = unescapeLines(e.value)
		} else {
			f.entries = append(f.entries, e)
		}
		rest = rest[m[1]:]
	}
	return f, nil
}

func (f *iniFile) metadata() fields { return f.meta }

func (f *iniFile) decrypt(w *walker) ([]byte, error) {
	var out strings.Builder
	// SOPS takes a key's comment to follow it, so its rules apply it to the next key.
	var at, next place
	for i, e := range f.entries {
		text := ""
		switch {
		case e.comment != "":
			next = next.after(e.comment)
			text = w.comment(at.under(f.sectionAfter(i)), e.comment)
		case e.key != "":
			v, err := w.value(at.under(e.section).under(e.key), e.value)
			if err != nil {
				return nil, err
			}
			text, at, next = quoteINI(spell(v)), next, place{}
		case strings.HasPrefix(e.lead, "["):
			at, next = next, place{}
		}
		out.WriteString(e.lead + text + "\n")
	}
	// An empty line stood before the metadata.
	return []byte(strings.TrimRight(out.String(), "\n") + "\n"), nil
}

// sectionAfter returns the section of a comment, which may stand over its heading.
func (f *iniFile) sectionAfter(i int) string {
	for i < len(f.entries)-1 && f.entries[i].comment != "" {
		i++
	}
	return f.entries[i].section
}

func unquoteINI(value string) string {
	for _, quote := range []string{`"""`, "`", `"`} {
		if len(value) >= 2*len(quote) && strings.HasPrefix(value, quote) && strings.HasSuffix(value, quote) {
			if inner := value[len(quote) : len(value)-len(quote)]; !strings.Contains(inner, quote) {
				return inner
			}
		}
	}
	return value
}

func quoteINI(value string) string {
	switch {
	case strings.ContainsAny(value, "\n`"):
		return `"""` + value + `"""`
	case strings.ContainsAny(value, "#;"):
		return "`" + value + "`"
	case strings.TrimSpace(value) != value:
		return `"` + value + `"`
	}
	return value
}
