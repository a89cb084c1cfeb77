package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/testenv"
)

// history is an entry of the YAML list in the file that SLIPWAY_REPLAY names.
type history struct {
	// Checkout is a clone whose origin is the URL that its apps use. The test does not change it.
	Checkout string `json:"checkout"`
	// Last is the newest commit to replay, and Commits is the number to replay, by first parents.
	Last    string `json:"last"`
	Commits int    `json:"commits"`
	// Flags are given to every command, and include --app=PATH.
	Flags []string `json:"flags"`
}

// TestReplay reviews each commit of other people's repositories, and holds the review to a full render of both sides.
func TestReplay(t *testing.T) {
	list := testenv.FromEnv(t, "SLIPWAY_REPLAY", "a file that lists GitOps repositories and their commits")
	testenv.Need(t, "git")
	var histories []history
	testenv.Must(t, yaml.UnmarshalStrict([]byte(readFile(t, list)), &histories))
	if len(histories) == 0 {
		t.Fatalf("%s lists no repository", list)
	}
	for _, h := range histories {
		t.Run(filepath.Base(h.Checkout), func(t *testing.T) {
			t.Parallel()
			h.replay(t)
		})
	}
}

func (h history) replay(t *testing.T) {
	// Each clone has its own cache, so the review and the full render share no work.
	reviewed, rendered := h.clone(t), h.clone(t)
	commits := strings.Fields(reviewed.git(t, "rev-list", "--first-parent", h.Last))
	if len(commits) <= h.Commits {
		t.Fatalf("%s has %d commits with a parent, and %d are wanted", h.Last, len(commits)-1, h.Commits)
	}
	commits = commits[:h.Commits+1]
	slices.Reverse(commits)

	totals := map[string]int{}
	rendered.moveTo(t, commits[0])
	before := rendered.renderAll(t)
	for i, commit := range commits[1:] {
		parent := commits[i]
		rendered.moveTo(t, commit)
		after := rendered.renderAll(t)
		reviewed.moveTo(t, commit)
		report := reviewed.review(t, parent)

		result := judgeReview(report, before, after, rendered.varyingFields(t, before, after))
		result.checkFiles(report, reviewed.changedFiles(t, parent))
		for _, problem := range result.problems {
			t.Errorf("%.10s: %s", commit, problem)
		}
		t.Logf("%.10s: %s, %d changes, not examined: %v", commit, report.Status, len(report.Changes), report.Incomplete)
		totals["commits "+report.Status]++
		for name, n := range result.counts {
			totals[name] += n
		}
		before = after
	}

	for name, app := range before {
		if app.failure != "" {
			t.Logf("at the last commit, %s is not rendered: %.200s", name, app.failure)
			totals["last apps not rendered"]++
		} else if !app.isRootFile() {
			totals["last apps rendered"]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("total of %s: %d", name, totals[name])
	}
	if totals[objectsDiffering] == 0 {
		t.Error("no commit changed an object that renders, so the replay shows nothing")
	}
}

// replayClone is a checkout that the test may move, with its own cache.
type replayClone struct {
	dir, branch string
	env, flags  []string
}

func (h history) clone(t *testing.T) replayClone {
	c := replayClone{dir: t.TempDir(), env: append(testenv.Isolated(t), testenv.FixedGit()...), flags: h.Flags}
	c.git(t, "clone", "--quiet", "--shared", h.Checkout, ".")
	c.git(t, "remote", "set-url", "origin", c.git(t, "-C", h.Checkout, "remote", "get-url", "origin"))
	c.branch = c.git(t, "branch", "--show-current")
	return c
}

func (c replayClone) git(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(testenv.Output(t, c.dir, c.env, append([]string{"git"}, args...)...))
}

// moveTo moves the branch too, so that an app that names the branch gets the commit.
func (c replayClone) moveTo(t *testing.T, commit string) {
	c.git(t, "checkout", "--quiet", "--force", "-B", c.branch, commit)
}

func (c replayClone) changedFiles(t *testing.T, parent string) []string {
	names := c.git(t, "diff", "--name-only", "--no-renames", "-z", parent, "HEAD")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
}

func (c replayClone) slipway(t *testing.T, args ...string) testenv.Outcome {
	t.Helper()
	argv := slices.Concat([]string{testenv.Binary(t)}, args, c.flags, []string{"--secrets", "placeholder"})
	return testenv.Run(t, c.dir, c.env, argv...)
}

func (c replayClone) review(t *testing.T, parent string) (report replayReport) {
	outcome := c.slipway(t, "diff", parent, "-o", "json")
	if err := json.Unmarshal([]byte(outcome.Stdout), &report); err != nil {
		t.Fatalf("diff %s printed no report: %v\n%s", parent, err, outcome.Stderr)
	}
	want, isKnown := map[string]int{"unchanged": 0, "changed": 1, "incomplete": 2, "broken": 2}[report.Status]
	if !isKnown || outcome.Status != want {
		t.Errorf("diff %s has the status %q, and exits with %d", parent, report.Status, outcome.Status)
	}
	return report
}
