package view

import (
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
)

// FileNotes returns short lines about the changed files that were not compared.
// They explain a report that has no change, and whose text view is therefore empty.
func FileNotes(r *diff.Report) (notes []string) {
	for _, files := range byNote(r, fleet.NotExamined) {
		notes = append(notes, phrase.SomeOf(files.names, briefList)+" changed, and "+files.note)
	}
	for _, files := range byNote(r, fleet.ReadElsewhere) {
		notes = append(notes, phrase.SomeOf(files.names, briefList)+" changed, but "+files.note)
	}
	for _, files := range byNote(r, fleet.Unread) {
		pronoun := "it"
		if len(files.names) > 1 {
			pronoun = "them"
		}
		notes = append(notes, phrase.SomeOf(files.names, briefList)+" changed, but no app reads "+pronoun)
	}
	return notes
}

// fileTopics accounts for the changed files. With full, each file has its own line.
func fileTopics(r *diff.Report, full bool) []topic {
	list := someFiles
	if full {
		list = everyFile
	}
	return withLines(
		topic{Title: "Changed files that were not examined", Lines: list(r, fleet.NotExamined), Urgent: true},
		topic{Title: "Changed files that are read only at another revision or URL", Lines: list(r, fleet.ReadElsewhere)},
		topic{Title: "Changed files that no app reads", Lines: list(r, fleet.Unread)},
		topic{Title: "Changed files that were compared", Lines: list(r, fleet.Compared)},
	)
}

func everyFile(r *diff.Report, group fleet.FileGroup) (lines []entry) {
	for _, file := range r.Files {
		if file.Group == group {
			lines = append(lines, fileEntry(file.Name, file.Note))
		}
	}
	return lines
}

// someFiles gives one line to the files that have the same note. It leaves out the files that were compared.
func someFiles(r *diff.Report, group fleet.FileGroup) (lines []entry) {
	if group == fleet.Compared {
		return nil
	}
	for _, files := range byNote(r, group) {
		lines = append(lines, fileEntry(phrase.SomeOf(files.names, briefList), files.note))
	}
	return lines
}

func fileEntry(names, note string) entry {
	if note == "" {
		return entry{Text: names}
	}
	return entry{Text: names + ": " + note}
}

// notedFiles are changed files that have the same note.
type notedFiles struct {
	note  string
	names []string
}

func byNote(r *diff.Report, group fleet.FileGroup) (all []*notedFiles) {
	withNote := map[string]*notedFiles{}
	for _, file := range r.Files {
		if file.Group != group {
			continue
		}
		files := withNote[file.Note]
		if files == nil {
			files = &notedFiles{note: file.Note}
			withNote[file.Note] = files
			all = append(all, files)
		}
		files.names = append(files.names, file.Name)
	}
	return all
}
