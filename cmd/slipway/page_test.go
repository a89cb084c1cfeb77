package main

import (
	"fmt"
	"strings"
	"testing"
)

func limitedDeployment(memory string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {containers: [
  {name: main, image: "registry.example/shop/web:1", resources: {limits: {cpu: 500m, memory: %s}}}]}}}}
`, memory)
}

// chartObjects returns 53 objects, of which the first 42 have a version label, and the last has a setting.
func chartObjects(version, setting string) (text string) {
	for i := range 53 {
		labels, data := "", "fixed"
		if i < 42 {
			labels = "version: " + version
		} else if i == 52 {
			data = setting
		}
		text += fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: part%d, labels: {%s}}, data: {mode: %s}}\n", i, labels, data)
	}
	return text
}

// distinctObjects returns objects that have no edit in common.
func distinctObjects(value string) (text string) {
	for i := range 80 {
		text += fmt.Sprintf("---\n%sdata: {key%d: %s-%[2]d}\n", cm(fmt.Sprint("own", i)), i, value)
	}
	return text
}

// largeChange returns the page for a change in which 147 apps get one limit and one app gets another,
// a chart is upgraded, 80 objects change each in its own way, and an app moves to another cluster.
func largeChange(t *testing.T) string {
	var apps string
	for i := range 147 {
		apps += application(fmt.Sprint("shop", i), "path: web")
	}
	apps += application("typo", "path: typo")
	root := application("shops", "path: apps") + application("chart", "path: chart") + application("varied", "path: varied") +
		application("idle", "path: idle")
	moved := application("moved", "path: idle")
	f := newFleet(t, map[string]string{
		"root.yaml": root + strings.Replace(moved, "in-cluster", "east", 1), "apps/all.yaml": apps, "idle/a.yaml": cm("idle"),
		"web/a.yaml": limitedDeployment("256Mi"), "typo/a.yaml": limitedDeployment("256Mi"),
		"chart/a.yaml": chartObjects("v1", "slow"), "varied/a.yaml": distinctObjects("old"),
	})
	f.write(map[string]string{
		"root.yaml":  root + strings.Replace(moved, "in-cluster", "west", 1),
		"web/a.yaml": limitedDeployment("384Mi"), "typo/a.yaml": limitedDeployment("38Mi"),
		"chart/a.yaml": chartObjects("v2", "fast"), "varied/a.yaml": distinctObjects("new"),
	})
	return f.diff(1, "-o", "html").Stdout
}

const (
	typoTitle = `"changed Deployment argocd/web (typo)"`
	isDrawn   = `find("#cards").ariaBusy === "false"`
)

func TestThePageOfALargeChange(t *testing.T) {
	inBrowser(t, largeChange(t), map[string]func(browser){
		"folding": pageFolds, "links": pageHasLinks, "columns": pageFitsItsScreen, "search": pageSearches, "history": pageFollowsHistory,
		"picking an app": pageStartsAtTheFirstObject, "keyboard": pageWorksByKeyboard, "find and print": pageFindsAndPrints,
	})
}

func pageFolds(b browser) {
	b.waitFor(isDrawn)
	b.photograph("overview")
	b.expect("[status(), titles().length]", `["274 objects",87]`)
	b.expect("titles().slice(0, 2)", `["deleted ConfigMap argocd/idle (moved) in cluster east",`+typoTitle+"]")
	b.expect(`all(".note")`, `["unusual: 147 other objects get memory: 384Mi"]`)
	b.expect("titles().slice(-3)", `["added ConfigMap argocd/idle (moved) in cluster west",`+
		`"changed in 42 objects of 1 app ConfigMap","changed in 147 objects of 147 apps Deployment"]`)
	b.expect(`[find("#tree a", "All apps"), find("#tree a", "shops")].map((e) => e.textContent)`, `["All apps −1 ~272 +1","shops ~148"]`)

	b.pickApp("shops")
	b.expect("titles()", "["+typoTitle+`,"changed in 147 objects of 147 apps Deployment"]`)
	b.expect(`all(".line b")`, `["256Mi","38Mi","256Mi","384Mi"]`)
	b.click(".objects summary", "147")
	b.photograph("folded")
	b.pickApp("chart")
	b.expect("titles()", `["changed ConfigMap argocd/part52 (chart)","changed in 42 objects of 1 app ConfigMap"]`)
	if b.screen.isPhone {
		b.click("nav summary", "Apps")
		b.photograph("tree")
	}
	b.click("nav label", "each object")
	b.expect("titles().length", "43")
	b.click("nav label", "unchanged apps")
	b.expect(`[find("#tree a", "idle").textContent, location.hash.includes("unchanged=1")]`, `["idle",true]`)
}

func pageHasLinks(b browser) {
	b.waitFor(isDrawn)
	b.click(".card .badge", "added")
	b.expect("location.hash", `"#at=moved/ConfigMap/argocd/idle%40west"`)
	b.navigate("refresh")
	b.expect(`[isInSight(find(".selected summary", "west")), isInSight(find("#headline"))]`, "[true,false]")

	b.waitFor(isDrawn)
	b.click(".objects summary", "147")
	b.click(".objects li:nth-child(100) a", "web")
	const onlyShop = `["#object=shop99/Deployment/argocd/web",["changed Deployment argocd/web (shop99)"]]`
	b.expect("[location.hash, titles()]", onlyShop)
	b.navigate("back")
	b.expect(`[isInSight(find(".selected summary", "147")), find(".selected .objects").open]`, "[true,true]")
	b.navigate("forward")
	b.navigate("refresh")
	b.expect("[location.hash, titles()]", onlyShop)

	b.click(".chip", "Show all")
	b.click("#summary a", "in cluster east")
	b.expect("titles()", `["deleted ConfigMap argocd/idle (moved) in cluster east"]`)
	b.click("#kind option", "ConfigMap")
	b.click("#show option", "added")
	b.pickApp("moved")
	b.navigate("refresh")
	b.expect(`[location.hash, status(), find("#kind").value, find("#show").value, all("[aria-current]")]`,
		`["#kind=ConfigMap&show=added&app=moved","1 of 274 objects","ConfigMap","added",["moved +1"]]`)

	b.evaluate(`location.hash = "kind=Absent&show=constructor&app=gone"`)
	b.expect(`[find("#kind").value, all(".chip"), all(".empty")]`, `["Absent",["App gone ×","Show all"],["Nothing in this report matches."]]`)
}

func pageFitsItsScreen(b browser) {
	b.click(".card a", "Deployment")
	b.expect("innerWidth", fmt.Sprint(b.screen.width))
	b.expect(`find(".old").getBoundingClientRect().left === find(".new").getBoundingClientRect().left`, fmt.Sprint(b.screen.isPhone))
	b.expect(`all(".path")`, `["spec.template.spec.containers[main].resources.limits.memory"]`)
	b.expect(`[find(".line", "limits").textContent, find(".new").textContent]`, `["  limits:","    memory: 38Mi"]`)
	b.click(".gap button", "Expand")
	b.expect(`find(".new").textContent`, `"            memory: 38Mi"`)
	b.photograph("object")

	// Another width has another number of columns, and keeps the place in the list.
	b.navigate("back")
	b.waitFor(isDrawn)
	b.evaluate(`find(".card > summary", "own30").parentNode.scrollIntoView()`)
	b.expect(`isInSight(find(".card > summary", "own30"))`, "true") // The page learns of a scroll only in the next frame.
	for _, width := range []int{1280, 900, 390, b.screen.width} {
		resized := b.screen
		resized.width = width
		b.emulate(resized)
		b.expect(`[Boolean(find(".split")), isInSight(find(".card > summary", "own30"))]`, fmt.Sprintf("[%t,true]", width == 1280))
	}
}

func pageSearches(b browser) {
	b.press("/deployment ARGOCD/web (typo)")
	b.expect("[titles(), all('#tree a')]", "[["+typoTitle+`],["All apps ~1","shops ~1","typo ~1"]]`)
	b.expect(`all(".card mark")`, `["Deployment","argocd/web","(typo)"]`)
	b.press(escape + "/38mi")
	b.expect(`[titles(), all(".line mark")]`, "[["+typoTitle+`],["38Mi"]]`)
	b.photograph("search")
	b.press(escape + "/384Mi shop14")
	b.expect("titles()", `["changed in 8 objects of 8 apps Deployment"]`)
	// This text is only in unchanged lines.
	b.press(escape + "/500m")
	b.expect("status()", `"0 of 274 objects"`)
}

func pageFollowsHistory(b browser) {
	const boxAndList = `[find("#search").value, status()]`
	b.press("/38Mi" + escape)
	b.expect(boxAndList, `["","274 objects"]`)
	b.navigate("back")
	b.expect(boxAndList, `["38Mi","1 of 274 objects"]`)
	b.navigate("back")
	b.expect(boxAndList, `["","274 objects"]`)
	b.navigate("forward")
	b.expect(boxAndList, `["38Mi","1 of 274 objects"]`)
	b.visit("about:blank")
	b.navigate("back")
	b.expect(boxAndList, `["38Mi","1 of 274 objects"]`)
}

func pageStartsAtTheFirstObject(b browser) {
	b.evaluate("scrollTo(0, 5000)")
	b.pickApp("varied")
	b.expect(`[scrollY, titles()[0], isInSight(find(".card > summary"))]`, `[0,"changed ConfigMap argocd/own0 (varied)",true]`)
}

func pageWorksByKeyboard(b browser) {
	b.waitFor(isDrawn)
	b.press(tab + enter + "j")
	b.expect("focused()", typoTitle)
	b.press(enter)
	b.expect(`all(".card:not([open]) > summary")`, "["+typoTitle+"]")
	b.press("o")
	b.expect("titles()", "["+typoTitle+"]")
	b.navigate("back")
	b.expect("focused()", typoTitle)
	b.press(strings.Repeat("j", 70) + "k")
	b.expect("[focused(), isInSight(document.activeElement)]", `["changed ConfigMap argocd/own66 (varied)",true]`)

	// Without the skip button, the tree is still only one stop.
	b.evaluate(`location.hash = ""`)
	b.navigate("refresh")
	for tabs := 0; b.evaluate(`document.activeElement.matches(".card > summary")`) != "true"; tabs++ {
		if tabs == 15 {
			b.Fatal("15 tabs do not reach the first diff")
		}
		b.press(tab)
	}

	b.press("a" + down + down + down + enter)
	b.expect("location.hash", `"#app=typo"`)
	b.evaluate(`location.hash = "app=varied"`)
	b.waitFor(isDrawn + ` && titles().length === 80`)
	b.press(strings.Repeat(pageDown, 4))
	b.waitFor("scrollY > 2000")
	b.press("j")
	b.expect("[scrollY > 2000, scrollY < 3600, isInSight(document.activeElement)]", "[true,true,true]")

	const background = "getComputedStyle(document.body).backgroundColor"
	b.expect(background, `"rgb(251, 251, 250)"`)
	b.press("t")
	b.expect(background, `"rgb(21, 24, 29)"`)
}

func pageFindsAndPrints(b browser) {
	b.waitFor(isDrawn)
	b.expect(`window.find("new-79")`, "true")
	const closed = `all("main details:not([open])").length`
	before := b.evaluate(closed)
	b.evaluate(`addEventListener("beforeprint", () => { window.printed = [titles().length, ` + closed + `] })`)
	pdf := b.print()
	b.expect("window.printed", "[87,0]")
	b.expect(closed, before)
	if pages := strings.Count(pdf, "/Type /Page\n"); pages < 10 {
		b.Errorf("87 cards are printed on %d pages", pages)
	}
}
