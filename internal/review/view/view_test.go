package view_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/review/check"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

var app, cm = fleets.Application, testenv.ConfigMap

func TestNoViewShowsASecret(t *testing.T) {
	// The parent hands its secret to children, in every field that a report shows.
	children := func(secret string) memory.Tree {
		inEveryField := strings.NewReplacer("shop", secret, "default", secret, "in-cluster", secret)
		object := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: X}, X: 1, spec: {image: 'X:1', X: RANDOM}}"
		return memory.Tree{
			"apps/secrets.txt": secret,
			"apps/all.yaml": inEveryField.Replace(app(secret, "web")+app("twin", "web")) + app("failed", secret) +
				app("unknown-field", "web") + "  " + secret + ": 1\n" + app("plugin", "web, plugin: {name: "+secret+"}"),
			"web/a.yaml": strings.ReplaceAll(object, "X", secret) + "\n---\n{apiVersion: " + secret + "/v1, kind: Thing, metadata: {name: t}}",
		}
	}
	files := children("swordfish").With(memory.Tree{fleets.Root: app("parent", "apps")})
	before, after := fleets.LoadBoth(t, files, children("tunafish"), fleet.Options{})
	report, err := diff.Compare(before, after, diff.Options{})
	testenv.Must(t, err)
	verdict, err := check.Run(after, check.Options{})
	testenv.Must(t, err)

	shown := map[string]string{
		"diff's error":     report.Err().Error(),
		"diff's warnings":  strings.Join(report.Warnings, "\n"),
		"check's error":    verdict.Err().Error(),
		"check's warnings": strings.Join(verdict.Warnings, "\n"),
		"tree's error":     after.Apps.Err().Error(),
	}
	for _, format := range []string{"text", "markdown", "json", "html"} {
		shown["diff as "+format] = string(view.Diff(report, format, true, view.Plain))
	}
	for _, format := range []string{"text", "json", "github"} {
		shown["check as "+format] = string(view.Check(verdict, format, view.Plain))
	}
	for _, format := range []string{"text", "json", "mermaid"} {
		text, err := view.Tree(after.Apps, format, view.Plain)
		testenv.Must(t, err)
		shown["tree as "+format] = string(text)
	}
	for name, text := range shown {
		if strings.Contains(text, "fish") || !strings.Contains(text, fleet.Hidden) || fleet.Display(text) != text {
			t.Errorf("%s shows a secret or a fingerprint, or hides nothing:\n%s", name, text)
		}
	}
}

func TestAnEditThatObjectsShareIsShownOnce(t *testing.T) {
	objects := func(memoryLimit, own string) string {
		return cm("a") + "data: {limit: " + memoryLimit + ", mode: fast, own: " + own + "}\n---\n" +
			cm("b") + "data: {limit: " + memoryLimit + "}"
	}
	files := memory.Tree{fleets.Root: app("web", "web"), "web/all.yaml": objects("256Mi", "old")}
	before, after := fleets.LoadBoth(t, files, memory.Tree{"web/all.yaml": objects("384Mi", "new")}, fleet.Options{})
	report, err := diff.Compare(before, after, diff.Options{})
	testenv.Must(t, err)

	const want = `Apps
  web

changed ConfigMap shop/a (web)
@@ -2,7 +2,7 @@ data.own
 data:
   limit: 384Mi
   mode: fast
-  own: old
+  own: new
 kind: ConfigMap
 metadata:
   name: a

changed in 2 objects of 1 app: ConfigMap shop/a (web), ConfigMap shop/b (web)
 data:
-  limit: 256Mi
+  limit: 384Mi

0 deleted, 2 changed, 0 added
`
	if got := string(view.Diff(report, "text", false, view.Plain)); got != want {
		t.Errorf("got:\n%s", got)
	}
	if full := string(view.Diff(report, "text", true, view.Plain)); strings.Count(full, "+  limit: 384Mi") != 2 {
		t.Errorf("the full view is:\n%s", full)
	}
}

func TestAnnotationsEscapeTheirText(t *testing.T) {
	verdict := &check.Verdict{Findings: []check.Finding{
		{File: "a,b:c.yaml", InCheckout: true, Message: "100%\nwrong"},
		{File: "chart/a.yaml", Message: "wrong"},
	}}
	const want = "::error file=a%2Cb%3Ac.yaml::a,b:c.yaml: 100%25%0Awrong\n::error::chart/a.yaml: wrong\n0 objects checked, 2 findings\n"
	if got := string(view.Check(verdict, "github", view.Plain)); got != want {
		t.Errorf("got %q", got)
	}
}
