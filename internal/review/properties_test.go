package review

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/review/check"
	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/review/view"
	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/fleets"
	"github.com/slipway/slipway/internal/testenv/memory"
)

func loadBoth(t *rapid.T, before, after memory.Tree, options fleet.Options) (_, _ *fleet.Fleet) {
	loader, _ := fleets.NewLoader(before, after, options)
	earlier, later, err := loader.LoadBoth(context.Background(), "main")
	if err != nil {
		t.Fatal(err)
	}
	return earlier, later
}

func TestADiffMissesNoChangeAndInventsNone(t *testing.T) {
	seen := map[diff.Status]int{}
	testenv.PropertyN(t, 400, func(t *rapid.T) {
		repository := fleets.Generate(t)
		before, after := repository.Files(), repository.Edit(t).Files()
		was, failedBefore := fleets.FullRender(t.Context(), before)
		is, failsNow := fleets.FullRender(t.Context(), after)
		differs := !slices.Equal(was, is)
		knowsAll := rapid.Bool().Draw(t, "knows all plugins and clusters")
		for _, placeholders := range []bool{false, true} {
			options := fleets.GeneratedOptions(knowsAll)
			options.Base.App.Placeholders = placeholders
			earlier, later := loadBoth(t, before, after, options)
			r := diff.Compare(earlier, later, diff.Options{})
			seen[r.Status]++
			text := view.Diff(r, "text", true, view.Plain)
			switch isExact := knowsAll && !placeholders && !failedBefore && !failsNow; {
			case differs && r.Status == diff.StatusUnchanged:
				t.Fatalf("with placeholders %v, a change is missed:\n%s", placeholders, text)
			case !differs && len(r.Changes) > 0:
				t.Fatalf("with placeholders %v, a change is invented:\n%s", placeholders, text)
			case isExact && (r.Status == diff.StatusIncomplete || !differs && r.Status != diff.StatusUnchanged):
				t.Fatalf("all is known, and the status is %s:\n%s", r.Status, text)
			case len(r.Files) != 1:
				t.Fatalf("one file has changed, and the report has %v", r.Files)
			}
		}
	})
	if len(seen) != 4 {
		t.Errorf("the inputs do not reach every status: %v", seen)
	}
}

var duration = regexp.MustCompile(`"milliseconds": \d+|\b[\d.]+m?s\b`)

// allViews returns all that diff, check and tree print, in every format.
func allViews(t *rapid.T, before, after memory.Tree) string {
	var options fleet.Options
	options.Base.App.Preview.Time = 1
	earlier, later := loadBoth(t, before, after, options)
	report := diff.Compare(earlier, later, diff.Options{})
	verdict, err := check.Run(later, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	texts := slices.Concat(report.Warnings, verdict.Warnings)
	for _, err := range []error{report.Err(), verdict.Err(), later.Apps.Err()} {
		if err != nil {
			texts = append(texts, err.Error())
		}
	}
	for _, format := range []string{"text", "markdown", "json", "html"} {
		texts = append(texts, string(view.Diff(report, format, true, view.Plain)))
	}
	for _, format := range []string{"text", "json", "github"} {
		texts = append(texts, string(view.Check(verdict, format, view.Plain)))
	}
	for _, format := range []string{"text", "json", "mermaid"} {
		texts = append(texts, duration.ReplaceAllString(string(view.Tree(later.Apps, format, view.Plain)), ""))
	}
	return strings.Join(texts, "\n")
}

func TestOtherSecretsGiveTheSameReport(t *testing.T) {
	testenv.PropertyN(t, 100, func(t *rapid.T) {
		planted := fleets.Plant(t, true)
		var reports [2]string
		for i := range reports {
			before, after := planted.Sides(planted.Secret(t))
			reports[i] = allViews(t, before, after)
		}
		if difference := testenv.FirstDifference(reports[0], reports[1]); difference != "" {
			t.Fatal(difference)
		}
		if mask.Has(reports[0]) || !strings.Contains(reports[0], "ConfigMap") && !strings.Contains(reports[0], "is refused") {
			t.Fatalf("the report has a fingerprint, or nothing of the app:\n%.3000s", reports[0])
		}
	})
}
