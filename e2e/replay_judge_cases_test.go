package e2e

import "testing"

// TestTheReplaysJudge shows that the judge of TestReplay notices each kind of wrong review.
func TestTheReplaysJudge(t *testing.T) {
	const id = "ConfigMap/shop/a"
	with := func(value string) fullRender {
		return fullRender{"web": {name: "web", objects: objects{id: {".data.key": value}}}}
	}
	one, two := with("1"), with("2")
	failing := fullRender{"web": {name: "web", failure: "no such file"}}
	change := []reportedChange{{App: "web", Kind: "ConfigMap", Namespace: "shop", Name: "a"}}
	inOtherApp := []reportedChange{{App: "db", Kind: "ConfigMap", Namespace: "shop", Name: "a"}}
	inOtherNamespace := []reportedChange{{App: "web", Kind: "ConfigMap", Namespace: "bank", Name: "a"}}
	broken := []reportedApp{{App: "web", Effect: "broken"}}
	removed := []string{"web" + removedAfterFailing}
	random := map[string][]difference{"web": {{id, ".data.key"}}}

	for name, c := range map[string]struct {
		report           replayReport
		before, after    fullRender
		varying          map[string][]difference
		missed, invented int
	}{
		"a reported change":          {report: replayReport{Changes: change}, before: one, after: two},
		"an unknown change":          {report: replayReport{Unknown: change}, before: one, after: two},
		"an app that is not seen":    {report: replayReport{Incomplete: []reportedApp{{App: "web"}}}, before: one, after: two},
		"a silent change":            {before: one, after: two, missed: 1},
		"a silent new app":           {before: fullRender{}, after: one, missed: 1},
		"a silent removed app":       {before: one, after: fullRender{}, missed: 1},
		"a silent removed failure":   {before: failing, after: fullRender{}, missed: 1},
		"a removed failure":          {report: replayReport{Warnings: removed}, before: failing, after: fullRender{}},
		"a change to the same":       {report: replayReport{Changes: change}, before: one, after: one, invented: 1},
		"the wrong app":              {report: replayReport{Changes: inOtherApp}, before: one, after: two, missed: 1, invented: 1},
		"the wrong namespace":        {report: replayReport{Changes: inOtherNamespace}, before: one, after: two, missed: 1, invented: 1},
		"a silent random field":      {before: one, after: two, varying: random},
		"a reported random field":    {report: replayReport{Changes: change}, before: one, after: two, varying: random, invented: 1},
		"a reported failure":         {report: replayReport{Failures: broken}, before: one, after: failing},
		"a silent failure":           {before: one, after: failing, missed: 1},
		"an old failure, called new": {report: replayReport{Failures: broken}, before: failing, after: failing, invented: 1},
	} {
		t.Run(name, func(t *testing.T) {
			v := judgeReview(c.report, c.before, c.after, c.varying)
			if v.counts["missed"] != c.missed || v.counts["invented"] != c.invented {
				t.Errorf("got %q, want %d missed and %d invented", v.problems, c.missed, c.invented)
			}
		})
	}
	t.Run("a file that is listed twice", func(t *testing.T) {
		v := judgeReview(replayReport{}, fullRender{}, fullRender{}, nil)
		v.checkFiles(replayReport{Files: []struct{ Name string }{{"a"}, {"a"}}}, []string{"a"})
		if len(v.problems) != 1 {
			t.Errorf("got %q, want one problem", v.problems)
		}
	})
}
