package sops

import (
	"bytes"
	"errors"
	"strings"

	"gopkg.in/ini.v1"
)

// iniFile is read and written by the library that SOPS uses, for the same layout.
type iniFile struct {
	*ini.File
	meta fields
}

func parseINI(text []byte) (file, error) {
	parsed, err := ini.LoadSources(ini.LoadOptions{AllowNonUniqueSections: true}, text)
	if err != nil {
		return nil, errors.New("is not valid INI") // The parser's error quotes the line.
	}
	f := &iniFile{parsed, fields{}}
	for _, key := range f.Section("sops").Keys() {
		f.meta[key.Name()] = unescapeLines(key.Value())
	}
	f.DeleteSection("sops")
	return f, nil
}

func (f *iniFile) metadata() fields { return f.meta }

func (f *iniFile) decrypt(w *walker) ([]byte, error) {
	for _, section := range f.Sections() {
		top := place{}.under(section.Name())
		at := w.iniComment(top, &section.Comment)
		for _, key := range section.Keys() {
			v, err := w.value(at.under(key.Name()), key.Value())
			if err != nil {
				return nil, err
			}
			key.SetValue(spell(v))
			// SOPS takes a key's comment to follow it, so its rules apply it to the next key.
			at = w.iniComment(top, &key.Comment)
		}
	}
	var out bytes.Buffer
	_, err := f.WriteTo(&out)
	return out.Bytes(), err
}

// iniComment decrypts a comment in place, and returns the place that follows it.
func (w *walker) iniComment(at place, text *string) place {
	if *text == "" {
		return at
	}
	mark := (*text)[:1]
	stored := strings.TrimLeft(*text, mark+" ")
	*text = w.comment(at, stored, "")
	return at.after(stored)
}
