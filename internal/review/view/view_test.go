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

func TestAnEditThatObjectsShareIsShownOnce(t *testing.T) {
	objects := func(memoryLimit, own string) string {
		return cm("a") + "data: {limit: " + memoryLimit + ", mode: fast, own: " + own + "}\n---\n" +
			cm("b") + "data: {limit: " + memoryLimit + "}"
	}
	files := memory.Tree{fleets.Root: app("web", "web"), "web/all.yaml": objects("256Mi", "old")}
	before, after := fleets.LoadBoth(t, files, memory.Tree{"web/all.yaml": objects("384Mi", "new")}, fleet.Options{})
	report := diff.Compare(before, after, diff.Options{})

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
