package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"github.com/slipway/slipway/internal/testenv"
)

// helmRefusals match each reason to refuse a chart, in Helm's words and in slipway's.
var helmRefusals = map[string]*regexp.Regexp{
	"required":     regexp.MustCompile(`execution error at .*set a`),
	"schema":       regexp.MustCompile(`specifications of the schema|values do not fit`),
	"nil":          regexp.MustCompile(`nil pointer evaluating`),
	"field":        regexp.MustCompile(`can't evaluate field`),
	"output":       regexp.MustCompile(`YAML parse error on|\(rendered\).*invalid YAML`),
	"values":       regexp.MustCompile(`cannot load values.yaml|failed to parse \S*user.yaml|(values|user).yaml:\d+: invalid YAML`),
	"values' type": regexp.MustCompile(`type mismatch on`),
}

func helmRefusal(err error) string {
	if err == nil {
		return "accepted"
	}
	for reason, words := range helmRefusals {
		if words.MatchString(err.Error()) {
			return reason
		}
	}
	return err.Error()
}

func TestGeneratedChartsMatchHelm(t *testing.T) {
	eachHelm(t, func(t *testing.T) {
		judge := semver.MustParse(strings.TrimSpace(testenv.Output(t, "", helmHome(t), "helm", "version", "--template", "{{.Version}}")))
		outcomes := map[string]int{}
		testenv.PropertyN(t, 40, func(rt *rapid.T) {
			w := &chartWriter{T: rt, files: map[string]string{}}
			// Where an older judge differs from the linked Helm, the linked one is right.
			switch {
			case judge.Major() == 3 && judge.Minor() < 22:
				// It drops a null that meets another, or a copy of itself from a subchart.
				w.nullsIn = w.pick("user.yaml", "app/values.yaml")
			case judge.Major() == 4 && judge.Minor() < 3:
				w.plainBreaks = true // It trims what comes before "---".
			}
			w.values("user.yaml", w.chart("app", 2))
			if w.oneIn(4) {
				w.hazard()
			}
			root := testenv.Write(t, t.TempDir(), w.files)
			got, gotErr := slipwayGenerate(t, root, "app", "-p", "helm.valueFiles=/user.yaml")
			want, wantErr := helmTemplate(t, root+"/app", "--values", "../user.yaml")
			if helmRefusal(gotErr) != helmRefusal(wantErr) {
				rt.Fatalf("slipway: %v\nhelm: %v\n%s", gotErr, wantErr, listing(w.files))
			}
			for _, d := range differences(got, want) {
				rt.Fatalf("%s: %s\n got: %v\nwant: %v\n%s", d.id, d.path, got[d.id], want[d.id], listing(w.files))
			}
			outcomes[helmRefusal(wantErr)]++
		})
		t.Logf("helm %s: %v", judge, outcomes)
		if outcomes["accepted"] == 0 {
			t.Error("no chart rendered, so no objects were compared")
		}
	})
}

func listing(files map[string]string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, "%s: %q\n", name, files[name])
	}
	return text.String()
}
