package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// replayReport is the output of diff -o json.
type replayReport struct {
	Status           string
	Changes, Unknown []reportedChange
	Failures         []reportedApp
	Incomplete       []reportedApp
	Files            []struct{ Name string }
	Warnings         []string
}

type reportedChange struct{ App, Kind, Namespace, Name, RenamedFrom string }

type reportedApp struct{ App, Effect string }

func (a reportedApp) String() string { return a.App }

// isAbout reports whether a change is about an object. A change to a cluster-scoped object has no namespace.
func (c reportedChange) isAbout(app, id string) bool {
	parts := strings.SplitN(id, "/", 3)
	kind, namespace, name := parts[0], parts[1], parts[2]
	sameName := c.Name == name || c.RenamedFrom == name
	return plainAppName(c.App) == app && c.Kind == kind && sameName && (c.Namespace == namespace || c.Namespace == "")
}

// plainAppName drops what a review adds to tell two apps of one name apart.
func plainAppName(name string) string {
	plain, _, _ := strings.Cut(name, " in ")
	return plain
}

func listsApp(list []reportedApp, app string) bool {
	return slices.ContainsFunc(list, func(entry reportedApp) bool { return plainAppName(entry.App) == app })
}

const (
	objectsDiffering    = "objects differing"
	removedAfterFailing = ": is removed; it failed before, so its objects are not known"
)

// replayVerdict is how one review compares with the full renders.
type replayVerdict struct {
	problems []string
	counts   map[string]int
}

func (v *replayVerdict) fail(kind, format string, args ...any) {
	v.counts[kind]++
	v.problems = append(v.problems, kind+": "+fmt.Sprintf(format, args...))
}

// judgeReview finds the changes that a review missed or invented. varying holds the fields that differ on every render.
func judgeReview(report replayReport, before, after fullRender, varying map[string][]difference) *replayVerdict {
	v := &replayVerdict{counts: map[string]int{"missed": 0, "invented": 0}}
	apps := maps.Clone(before)
	maps.Copy(apps, after)
	differing := map[string][]string{}
	for _, app := range slices.Sorted(maps.Keys(apps)) {
		v.checkFailure(report, app, before, after)
		if !before.knows(app, apps) || !after.knows(app, apps) {
			v.counts["apps not compared"]++
			continue
		}
		v.counts["apps compared"]++
		differing[app] = v.checkObjects(report, app, before[app].objects, after[app].objects, varying[app])
	}
	for _, change := range report.Changes {
		app := plainAppName(change.App)
		_, exists := apps[app]
		ids, isCompared := differing[app]
		switch {
		case exists && !isCompared:
			v.counts["changes not judged"]++
		case slices.ContainsFunc(ids, func(id string) bool { return change.isAbout(app, id) }):
			v.counts["changes confirmed"]++
		default:
			v.fail("invented", "%+v", change)
		}
	}
	return v
}

// knows reports whether the render has an app's objects, or shows that the app does not exist. all has the apps of both sides.
func (r fullRender) knows(key string, all fullRender) bool {
	if app, exists := r[key]; exists {
		return app.failure == "" && !app.leftOut
	}
	for range all { // The count bounds the walk if two apps define each other.
		key = all[key].parent
		if parent, exists := r[key]; exists {
			return parent.failure == ""
		}
	}
	return true
}

// checkObjects returns the objects of an app that differ, and notes each that the review missed.
func (v *replayVerdict) checkObjects(report replayReport, app string, before, after objects, varying []difference) (ids []string) {
	v.counts["objects compared"] += len(keysOf(before, after))
	for _, d := range differences(before, after) {
		if slices.Contains(varying, d) || slices.Contains(ids, d.id) {
			continue
		}
		ids = append(ids, d.id)
		v.counts[objectsDiffering]++
		isAbout := func(change reportedChange) bool { return change.isAbout(app, d.id) }
		switch {
		case slices.ContainsFunc(report.Changes, isAbout):
		case slices.ContainsFunc(report.Unknown, isAbout), listsApp(report.Incomplete, app), listsApp(report.Failures, app):
			v.counts["objects differing, and reported only as not examined"]++
		default:
			v.fail("missed", "%s: %s %s", app, d.id, d.path)
		}
	}
	return ids
}

// checkFailure notes an app that stops or starts rendering with no mention, and an app that is wrongly called broken.
func (v *replayVerdict) checkFailure(report replayReport, app string, before, after fullRender) {
	failed, fails := before[app].failure != "", after[app].failure != ""
	isMentioned := listsApp(report.Failures, app) || listsApp(report.Incomplete, app)
	if _, remains := after[app]; !remains {
		isMentioned = isMentioned || slices.Contains(report.Warnings, app+removedAfterFailing)
	}
	if failed != fails && !isMentioned {
		v.fail("missed", "%s fails on one side only: %s%s", app, before[app].failure, after[app].failure)
	}
	isCalledBroken := slices.ContainsFunc(report.Failures, func(f reportedApp) bool {
		return plainAppName(f.App) == app && f.Effect == "broken"
	})
	if isCalledBroken && (failed || !fails || after[app].needsMore) {
		v.fail("invented", "%s is called broken", app)
	}
}

// checkFiles notes a review that does not list exactly the changed files, once each.
func (v *replayVerdict) checkFiles(report replayReport, changed []string) {
	var listed []string
	for _, file := range report.Files {
		listed = append(listed, file.Name)
	}
	slices.Sort(listed)
	v.counts["files changed"] += len(changed)
	if !slices.Equal(listed, slices.Sorted(slices.Values(changed))) {
		v.fail("wrong file lists", "the review lists %q, and Git lists %q", listed, changed)
	}
}
