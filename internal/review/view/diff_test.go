package view_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/textdiff"
)

// change returns a change to the ConfigMap c of an app. An empty side makes it an addition or a deletion.
func change(app, before, after string) diff.Change {
	c := diff.Change{Action: diff.Changed, App: app, Kind: "ConfigMap", Name: "c", Lines: textdiff.Lines(before, after)}
	if before == "" {
		c.Action = diff.Added
	} else if after == "" {
		c.Action = diff.Deleted
	}
	return c
}

func show(r diff.Report, format string, full bool) string {
	return string(view.Diff(&r, format, full, view.Plain))
}

// inOrder checks that a text has each part, after the part before. A part that starts with ! must be nowhere.
func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		if absent, ok := strings.CutPrefix(part, "!"); ok {
			if strings.Contains(text, absent) {
				t.Errorf("%q is in:\n%.3000s", absent, text)
			}
		} else if _, after, found := strings.Cut(rest, part); found {
			rest = after
		} else {
			t.Errorf("%q is not in its place in:\n%.3000s", part, text)
		}
	}
}

func inTextAndMarkdown(t *testing.T, r diff.Report, parts ...string) {
	t.Helper()
	inOrder(t, show(r, "text", false), parts...)
	inOrder(t, show(r, "markdown", false), parts...)
}

func TestUnusualChangesComeFirst(t *testing.T) {
	// Each app also has an edit of its own, so being the only app with an edit does not set the typo apart.
	limits := func(app, memory string) diff.Change {
		return change(app, "limits:\n  memory: 256Mi\nowner:\n  "+app+": a\n", "limits:\n  memory: "+memory+"\nowner:\n  "+app+": b\n")
	}
	var r diff.Report
	for i := range 20 {
		r.Changes = append(r.Changes, limits(fmt.Sprint("app", i), "384Mi"))
	}
	claim := change("claim", "kind: Claim\n", "")
	claim.Danger = "data is lost"
	r.Changes = append(r.Changes, limits("typo", "38Mi"), change("gone", "kind: Old\n", ""), claim)
	inTextAndMarkdown(t, r, "deleted ConfigMap c (claim)", "deleted ConfigMap c (gone)", "changed ConfigMap c (typo)",
		"unusual: 20 other objects get memory: 384Mi", "changed ConfigMap c (app0)", "changed in 20 objects of 20 apps")
	inOrder(t, show(r, "text", true), "changed ConfigMap c (typo)", "changed ConfigMap c (app0)", "!20 objects")

	r.Changes = []diff.Change{limits("a", "384Mi"), limits("b", "384Mi"), limits("c", "512Mi")}
	inTextAndMarkdown(t, r, "512Mi", "changed in 2 objects", "!unusual")
}

func TestNotesAreFoldedWithTheirEdit(t *testing.T) {
	const ignored = "Argo CD ignores replicas, because of ignoreDifferences"
	var r diff.Report
	for i := range 9 {
		c := change(fmt.Sprint("app", i), "replicas: 1\n", "replicas: 2\n")
		c.Ignored = []string{ignored}
		if i < 4 {
			c.Unstable = []string{"token"}
		}
		r.Changes = append(r.Changes, c)
	}
	inTextAndMarkdown(t, r, "changed in 9 objects", ignored, "+replicas: 2", "changed in 4 objects", "differs on every render: token")
	if text := show(r, "text", false); strings.Count(text, ignored) != 1 || strings.Count(text, "token") != 1 {
		t.Errorf("a note is repeated in:\n%s", text)
	}
}

func TestAnObjectThatMovesNamesItsClusters(t *testing.T) {
	in := func(cluster, name string, c diff.Change) diff.Change {
		c.Cluster, c.Name = cluster, name
		return c
	}
	r := diff.Report{Changes: []diff.Change{
		in("east", "c", change("web-east", "a: 1\n", "")), in("east", "gone", change("web", "b: 1\n", "")),
		in("west", "c", change("web-west", "", "a: 1\n")),
	}}
	inTextAndMarkdown(t, r, "Deleted", "c (web-east) in cluster east", "deleted ConfigMap c (web-east) in cluster east",
		"added ConfigMap c (web-west) in cluster west", "!(web) in cluster")
}

func TestAHunkNamesItsField(t *testing.T) {
	// X stands for the text that changes.
	for object, want := range map[string]string{
		"a:\n  b: 1\n  c:\n    d: X\ne: 1\n":                      "a.c.d",
		"list:\n- image: a\n  name: one\n- image: X\n  name: b\n": "list[b].image",
		"list:\n- a: 1\n  deep:\n  - 1\n- a: X\n":                 "list[1].a",
		"args:\n- --a\n- http://b\n- X\n":                         "args[2]",
		"rows:\n- - 1\n- - 2\n  - X\n":                            "rows[1][1]",
		"data:\n  file: |\n    a:\n\n      - b: X\n":              "data.file",
		"args:\n- |\n  a: X\n":                                    "args[0]",
		"labels:\n  \"a: b\": X\n":                                "labels.a: b",
		"a:\n  X:\n    b: X\n":                                    "a",
	} {
		c := change("web", strings.ReplaceAll(object, "X", "old"), strings.ReplaceAll(object, "X", "new"))
		inOrder(t, show(diff.Report{Changes: []diff.Change{c}}, "text", false), " @@ "+want+"\n")
	}
}

func TestTheHeadlineNeverHidesAProblem(t *testing.T) {
	const none = "0 deleted, 0 changed, 0 added"
	failed := func(effect diff.Effect) []diff.Failure {
		return []diff.Failure{{App: "a", Side: diff.Before, Effect: effect}, {App: "a", Side: diff.After, Effect: effect}}
	}
	gaps := []diff.Gap{{App: "b", Reason: "it needs a plugin", Accepted: true}}
	for _, test := range []struct {
		report        diff.Report
		alarm, totals string
		topic         string
	}{
		{diff.Report{Failures: failed(diff.Broken)}, "BROKEN", "; 1 app failed", "Broken by this change"},
		{diff.Report{Failures: failed(diff.Repaired)}, "", "; 1 app repaired", "Repaired"},
		{diff.Report{Failures: failed(diff.StillFailing)}, "", "; 1 app already failing", "Already failing"},
		{diff.Report{Status: diff.StatusIncomplete}, "INCOMPLETE", "", ""},
		{diff.Report{Status: diff.StatusUnchanged, Incomplete: gaps}, "INCOMPLETE", "; 1 app not examined", "plugin (accepted by"},
		{diff.Report{Failures: failed(diff.Broken), Incomplete: gaps}, "BROKEN and INCOMPLETE", "; 1 app failed; 1 app not examined", ""},
	} {
		lastLine, firstLine := none+test.totals+"\n", "**Rendered objects: "+none+test.totals+"**\n"
		if test.alarm != "" {
			lastLine, firstLine = test.alarm+": "+lastLine, "**⚠️ "+test.alarm+".** "+firstLine
		}
		if text := show(test.report, "text", false); !strings.HasSuffix("\n"+text, "\n"+lastLine) {
			t.Errorf("the text does not end in %q:\n%s", lastLine, text)
		}
		if text := show(test.report, "markdown", false); !strings.HasPrefix(text, firstLine) {
			t.Errorf("the Markdown does not start with %q:\n%s", firstLine, text)
		}
		inTextAndMarkdown(t, test.report, test.topic)
	}
}

func TestAppsThatAlreadyFailedAreBrief(t *testing.T) {
	var r diff.Report
	for i := range 12 {
		problem := strings.Repeat("line\n", 100) + "the end"
		r.Failures = append(r.Failures, diff.Failure{App: fmt.Sprint("app", i), Side: diff.Both, Effect: diff.StillFailing, Error: problem})
	}
	inTextAndMarkdown(t, r, "Already failing", "app9 and 2 more; --full shows the errors", "!line", "!⚠️")
	inOrder(t, show(r, "text", true), "app11", "the end")
	r.Failures = r.Failures[:3]
	inTextAndMarkdown(t, r, "Already failing", "app2, on both sides: line line", "!the end")
}

func TestUnknownChangesStandApart(t *testing.T) {
	edited, deleted := change("maybe", "a: 1\n", "a: 2\n"), change("maybe", "b: (unknown)\n", "")
	edited.Images, edited.Immutable = []diff.ImageChange{{From: "a:1", To: "a:2"}}, []string{"a"}
	deleted.Danger = "data is lost"
	r := diff.Report{
		Changes: []diff.Change{change("sure", "a: 1\n", "a: 2\n")},
		Unknown: []diff.Change{edited, deleted, change("maybe", "", "c: (unknown)\n")},
	}
	inTextAndMarkdown(t, r, "changed ConfigMap c (sure)", "may be deleted ConfigMap", "may change ConfigMap", "may be added ConfigMap",
		"!Deleted", "!Images", "!Immutable", "!in 2 objects")
	inTextAndMarkdown(t, r, "0 deleted, 1 changed, 0 added; 3 objects may change")
}

func TestEveryChangedFileCanBeShown(t *testing.T) {
	r := diff.Report{Status: diff.StatusUnchanged, Placeholders: true, Assumptions: []string{"Helm 4 is assumed"}, Files: []fleet.ChangedFile{
		{Name: "pinned/a", Group: fleet.ReadElsewhere, Note: "it is read at v1"},
		{Name: "pinned/b", Group: fleet.ReadElsewhere, Note: "it is read at v1"},
		{Name: "web/a", Group: fleet.Compared, Note: "read by web"},
	}}
	for i := range 12 {
		r.Files = append(r.Files, fleet.ChangedFile{Name: fmt.Sprint("d", i), Group: fleet.Unread})
	}
	if text := show(r, "text", false); text != "" {
		t.Errorf("with no change, the text is:\n%s", text)
	}
	want := []string{
		"pinned/a, pinned/b changed, but it is read at v1",
		"d0, d1, d2, d3, d4, d5, d6, d7, d8, d9 and 2 more changed, but no app reads them",
	}
	if got := view.FileNotes(&r); !slices.Equal(got, want) {
		t.Errorf("the notes are %q", got)
	}
	for _, format := range []string{"text", "markdown", "html"} {
		inOrder(t, show(r, format, true), "pinned/a: it is read at v1", "pinned/b: it is read at v1", "d11", "web/a: read by web")
	}

	r.Status = diff.StatusIncomplete
	r.Files = append(r.Files, fleet.ChangedFile{Name: "kcl/a", Group: fleet.NotExamined, Note: "may belong to kcl"})
	inTextAndMarkdown(t, r, "have placeholders", "Assumptions", "Helm 4 is assumed", "kcl/a: may belong to kcl",
		"pinned/a, pinned/b: it is read at v1", "d9 and 2 more", "!web/a")
}

func TestNoTopicCrowdsOutTheDiffs(t *testing.T) {
	var r diff.Report
	for i := range 300 {
		text := fmt.Sprint("long", i, strings.Repeat("&", 1000))
		r.Warnings, r.Assumptions = append(r.Warnings, text), append(r.Assumptions, text)
		r.Incomplete = append(r.Incomplete, diff.Gap{App: text})
		for _, effect := range []diff.Effect{diff.Broken, diff.Repaired, diff.StillFailing} {
			r.Failures = append(r.Failures, diff.Failure{App: text, Effect: effect})
		}
		for _, group := range []fleet.FileGroup{fleet.Compared, fleet.ReadElsewhere, fleet.NotExamined, fleet.Unread} {
			r.Files = append(r.Files, fleet.ChangedFile{Name: text, Group: group, Note: text})
		}
	}
	for _, changes := range []int{4, 400} {
		for i := len(r.Changes); i < changes; i++ {
			r.Changes = append(r.Changes, change(fmt.Sprint("app", i), "a: 1\n", fmt.Sprintf("a: %012000d\n", i)))
		}
		for _, full := range []bool{false, true} {
			text := show(r, "markdown", full)
			inOrder(t, text, "Broken by this change", "long0", "(app0)", "```diff", "(app1)", "```diff", "Warnings", "long0")
			if isCut := strings.Contains(text, "Left out"); len(text) > 65_536 || isCut != (changes > 4) {
				t.Errorf("%d changes take %d bytes, and some are left out: %t", changes, len(text), isCut)
			}
		}
	}
}

func TestThePageBoundsItsContext(t *testing.T) {
	half := strings.Repeat("- "+strings.Repeat("x", 997)+"\n", 150)
	object := change("web", half+"a: 1\n"+half, half+"a: 2\n"+half)
	// Each line of context costs 2,000 bytes for each object, of the 4 MiB for all.
	for objects, want := range map[int]string{1: "100", 100: "20", 1000: "3"} {
		page := show(diff.Report{Changes: slices.Repeat([]diff.Change{object}, objects)}, "html", false)
		if got := regexp.MustCompile(`"context":(\d+)`).FindStringSubmatch(page)[1]; got != want || len(page) > 7<<20 {
			t.Errorf("%d objects have %s lines of context, in %d bytes", objects, got, len(page))
		}
	}
}
