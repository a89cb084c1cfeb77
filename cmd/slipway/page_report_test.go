package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/textdiff"
)

func pageOf(r diff.Report) string { return string(view.Diff(&r, "html", false, view.Plain)) }

func pageChange(action diff.Action, app, kind, name, before, after string) diff.Change {
	return diff.Change{Action: action, App: app, Kind: kind, Namespace: "shop", Name: name, Lines: textdiff.Lines(before, after)}
}

func TestThePageOfAnIncompleteReview(t *testing.T) {
	scaled := pageChange(diff.Changed, "web", "Deployment", "web",
		"spec:\n  image: web:1\n  paused: false\n  replicas: 2\n", "spec:\n  image: web:2\n  paused: false\n  replicas: 3\n")
	scaled.Images = []diff.ImageChange{{From: "web:1", To: "web:2"}}
	scaled.Ignored = []string{"Argo CD ignores spec.replicas, because of ignoreDifferences"}
	claim := pageChange(diff.Deleted, "web", "PersistentVolumeClaim", "data", "kind: PersistentVolumeClaim\n", "")
	claim.Danger = "this may delete the volume's data"
	page := pageOf(diff.Report{
		Revision: "main", Status: diff.StatusBroken, Placeholders: true,
		Apps:    []diff.App{{Name: "root"}, {Name: "web", Parent: "root"}, {Name: "billing", Parent: "root"}, {Name: "legacy"}},
		Changes: []diff.Change{claim, scaled},
		Unknown: []diff.Change{pageChange(diff.Added, "web", "Ingress", "public", "", "spec:\n  host: (unknown)\n")},
		Failures: []diff.Failure{
			{App: "legacy", Side: diff.Both, Effect: diff.StillFailing, Error: "old: no such directory"},
			{App: "billing", Side: diff.After, Effect: diff.Broken, Error: "billing/a.yaml: line 3: did not find expected key\n  ports: [80"},
			{App: "mail", Side: diff.Before, Effect: diff.Repaired, Error: "mail/a.yaml: has no kind"},
		},
		Incomplete: []diff.Gap{{App: "previews", Reason: "the pullRequest generator needs a live service", Files: []string{"pr/a.yaml"}}},
		Files: []fleet.ChangedFile{
			{Name: "README.md", Group: fleet.Unread}, {Name: "pr/a.yaml", Group: fleet.NotExamined, Note: "may belong to previews"},
			{Name: "web/a.yaml", Group: fleet.Compared, Note: "read by web"},
		},
		Assumptions: []string{"Argo CD's version is unknown, so Helm 4 is assumed"},
		Warnings:    []string{"43 ApplicationSets generate nothing"},
	})
	inBrowser(t, page, map[string]func(browser){"summary": pageShowsTheWholeReport, "failures": pageFindsFailures})
}

func pageShowsTheWholeReport(b browser) {
	b.photograph("incomplete")
	b.expect(`[document.title, all("#headline strong")]`, `["BROKEN and INCOMPLETE: slipway diff",["BROKEN and INCOMPLETE"]]`)
	b.expect(`all("h3")`, `["Broken by this change","Not examined, so the review is incomplete","Deleted","Images",`+
		`"May change, depending on encrypted values","Repaired"]`)
	b.expect("titles().at(-1)", `"may be added Ingress shop/public (web)"`)
	b.expect(`all(".note").at(-1)`, `"Argo CD ignores spec.replicas, because of ignoreDifferences"`)
	b.expect(`all(".background li").slice(-4)`, `["Argo CD's version is unknown, so Helm 4 is assumed",`+
		`"pr/a.yaml: may belong to previews","README.md","web/a.yaml: read by web"]`)
	b.click(".background summary", "compared")
	b.expect(`find(".background li", "read by web").checkVisibility()`, "true")
	b.click("#summary a", "web:2")
	b.expect(`[titles(), isInSight(find("#headline strong"))]`, `[["changed Deployment shop/web (web)"],true]`)
}

func pageFindsFailures(b browser) {
	b.expect(`find("#tree a", "root").textContent`, `"root 1 broken −1 ~1 ?1"`)
	b.click("#summary a", "billing")
	b.expect(`[titles(), all(".card pre")[0].endsWith("ports: [80")]`, `[["broken billing"],true]`)
	b.navigate("back")
	b.click("#show option", "all failures")
	b.expect("titles()", `["broken billing","not examined previews","already failing legacy"]`)
	b.expect(`all("#tree .name")`, `["All apps","root","billing","previews","legacy"]`)
	b.photograph("failures")
	b.navigate("back")
	b.press("/legacy")
	b.expect(`[titles(), all("#tree mark")]`, `[["already failing legacy"],["legacy"]]`)
}

// largeCRD returns 20,000 lines, with one field that is 14 levels deep.
func largeCRD(description string) string {
	var text strings.Builder
	text.WriteString("kind: CustomResourceDefinition\nspec:\n  versions:\n  - name: v1\n    schema:\n")
	indentation := "      "
	for _, key := range []string{"openAPIV3Schema", "spec", "template", "containers", "resources"} {
		text.WriteString(indentation + key + ":\n" + indentation + "  properties:\n")
		indentation += "    "
	}
	for i := range 6_662 {
		about := "A field of the schema, with a description that is too long for one line of any screen, and so has to wrap somewhere"
		if i == 5_000 {
			about = description
		}
		fmt.Fprintf(&text, "%sfield%d:\n%[1]s  description: %[3]s\n%[1]s  type: string\n", indentation, i, about)
	}
	return text.String()
}

func TestThePageOfThousandsOfObjects(t *testing.T) {
	const crd, long = "CustomResourceDefinition", "The most that a container may use before the kubelet stops it, in "
	r := diff.Report{Changes: []diff.Change{pageChange(diff.Changed, "crds", crd, "edited", largeCRD(long+"bytes"), largeCRD(long+"pages"))}}
	for i := range 3_000 {
		data := fmt.Sprintf("data:\n  other: fixed\n  key%d: ", i)
		r.Changes = append(r.Changes, pageChange(diff.Changed, fmt.Sprint("app", i/3), "ConfigMap", fmt.Sprint("c", i), data+"a\n", data+"b\n"))
	}
	r.Changes = append(r.Changes, pageChange(diff.Added, "crds", crd, "new", "", largeCRD("needle")))
	inBrowser(t, pageOf(r), map[string]func(browser){"deep change": pageShowsADeepChange, "all cards": pageHoldsEveryCard})
}

func pageShowsADeepChange(b browser) {
	b.click(".card a", "edited")
	b.expect(`all(".path")`, `["spec.versions[v1].schema.openAPIV3Schema.properties.spec.properties.template.properties.`+
		`containers.properties.resources.properties.field5000.description"]`)
	// No part of a wrapped line is to the left of the line's first letter.
	b.expect(`((line) => {
		const range = new Range();
		range.setStart(line.firstChild, line.textContent.search(/\S/));
		range.setEndAfter(line.lastChild);
		const boxes = [...range.getClientRects()];
		return [boxes.at(-1).top > boxes[0].top, boxes.every((box) => box.left >= boxes[0].left)];
	})(find(".new"))`, "[true,true]")
	b.photograph("deep")
	b.click(".gap button", "↑ 20")
	b.expect(`[find(".line").dataset.number, focused()]`, `["14994","↑ 20"]`)
	b.click(".gap button", "Expand")
	b.click(".gap button", "Expand")
	b.expect(`all(".gap")`, `["14,916 lines left out: the page holds 100 on each side of a change",`+
		`"4,884 lines left out: the page holds 100 on each side of a change"]`)
	b.evaluate(`find(".new").scrollIntoView({block: "center"})`)
	b.expect(`[scrollY > 1000, isInSight(find(".card > summary"))]`, "[true,true]")
	b.photograph("expanded")
}

func pageHoldsEveryCard(b browser) {
	b.waitFor(isDrawn)
	b.expect(`[titles().length, window.find("key2999: b")]`, "[3002,true]")
	b.expect(`all(".card:not([open]) > summary")`, `["added CustomResourceDefinition shop/new (crds) 20,001 lines"]`)
	b.evaluate(`location.hash = "at=app700/ConfigMap/shop/c2100"`)
	b.waitFor(isDrawn)
	b.expect("[focused(), isInSight(document.activeElement)]", `["changed ConfigMap shop/c2100 (app700)",true]`)
	b.press("kk")
	b.expect("[focused(), isInSight(document.activeElement)]", `["changed ConfigMap shop/c2098 (app699)",true]`)
	b.press("/needle")
	b.expect(`[all(".line").length, isInSight(find(".line mark"))]`, "[7,true]")
}

func TestThePageShowsTextAsText(t *testing.T) {
	const markup = `</script><img src=x onerror="document.title='run'">{{script}}`
	change := pageChange(diff.Changed, markup, markup, markup, "a: 1\n", markup+": "+markup+"\nb: x\u202ey\x1b\n")
	page := pageOf(diff.Report{
		Revision: markup, Changes: []diff.Change{change}, Warnings: []string{markup},
		Failures: []diff.Failure{{App: "__proto__", Side: diff.Both, Effect: diff.Repaired, Error: markup}},
		Files:    []fleet.ChangedFile{{Name: markup, Group: fleet.Compared, Note: markup}},
	})
	inBrowser(t, page, map[string]func(browser){"markup": func(b browser) {
		b.press("/ONERROR")
		b.expect(fmt.Sprintf(`[status(), all(".new")[0].endsWith(%q)]`, markup), `["1 of 1 object, 1 problem",true]`)
		b.expect(`all(".new")[1]`, `"b: x\\u202ey\\u001b"`)
		b.click(".changed a", "img")
		b.expect(`[titles().length, all("img").length, document.title]`, `[1,0,"slipway diff"]`)
	}})
}
