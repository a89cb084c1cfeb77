package appset

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

func parseAnswers(t *testing.T, specs ...string) []manifest.Object {
	t.Helper()
	var text []byte
	for i, spec := range specs {
		text = fmt.Appendf(text, "---\n{apiVersion: slipway/v1, kind: GeneratorAnswer, metadata: {name: a%d}, spec: {%s}}\n", i, spec)
	}
	objects, err := manifest.Parse("answers.yaml", text)
	testenv.Must(t, err)
	return objects
}

var recorded = []string{
	`generator: {pullRequest: {github: {owner: o, repo: r, labels: [preview]}}}, pullRequests: [
  {number: 1, title: Fix, branch: Feat/Größe_&_more, targetBranch: main, headSHA: 0123456789abcdef, author: ann, labels: [preview, b]},
  {number: 2, title: Draft, branch: two, targetBranch: release/1.2, headSHA: abc},
  {number: 3, branch: three, targetBranch: main, headSHA: abc, labels: []}]`,
	`generator: {scmProvider: {github: {organization: o, allBranches: true}}}, repositories: [
  {organization: o, repository: web, id: 12345678, url: u, branch: main, sha: 0123456789a, labels: [a, b], paths: {k8s: true}},
  {organization: o, repository: web, url: u, branch: Fix/It, sha: abc, labels: [a], paths: {k8s: false}},
  {organization: o, repository: db, url: v, branch: main, sha: abc}]`,
	`generator: {plugin: {configMapRef: {name: p}, input: {parameters: {pr: "1"}}}}, parameters: [{digest: one, deep: {list: [1, x]}}]`,
	`generator: {plugin: {configMapRef: {name: p}, input: {parameters: {pr: "2"}}}}, parameters: [{digest: for-any-set}]`,
	`generator: {plugin: {configMapRef: {name: p}, input: {parameters: {pr: "2"}}}}, applicationSet: s, parameters: [{digest: two}]`,
	`generator: {plugin: {configMapRef: {name: q}}}, applicationSet: other, parameters: []`,
}

func TestGeneratorsWithAnswers(t *testing.T) {
	pulls := func(more string) string {
		return "{pullRequest: {github: {owner: o, repo: r, labels: [preview], api: '', tokenRef: {key: k}}, " +
			"requeueAfterSeconds: 1, " + more + "}}"
	}
	repositories := func(filters string) string {
		return "{scmProvider: {github: {organization: o, allBranches: true}, filters: [" + filters + "]}}"
	}
	plugin := func(pr string) string {
		return "{plugin: {configMapRef: {name: p}, input: {parameters: {pr: '" + pr + "'}}, values: {v: '{{.digest}}!'}}}"
	}
	const noAnswer = "no answer to its query is recorded"
	for _, c := range []struct{ generator, show, want string }{
		{pulls(""), "{{.number}} {{.branch_slug}} {{.target_branch_slug}} {{.head_short_sha}} {{.head_short_sha_7}} {{.labels}}",
			"1 feat-grosse-and-more main 01234567 0123456 [preview b]|2 two release-1-2 abc abc []"},
		{pulls("values: {v: '{{author}}'}"), "{{number}} {{values.v}} {{labels}}", "1 ann {{labels}}|2  {{labels}}"},
		{pulls("filters: [{branchMatch: ^t, titleMatch: Fix}, {targetBranchMatch: ^rel}]"), "{{number}}", "2"},
		{pulls("filters: [{branchMatch: '('}]"), "", "error parsing regexp"},
		{strings.Replace(pulls(""), "repo: r", "repo: other", 1), "", noAnswer},
		{strings.Replace(pulls(""), "[preview]", "[]", 1), "", noAnswer},

		{repositories(""), "{{repository}} {{branchNormalized}} {{short_sha}} {{labels}}",
			"db main abc |web fix-it abc a|web main 01234567 a,b"},
		{repositories("{labelMatch: b}"), "{{.repository_id}}", "12345678"},
		{repositories("{repositoryMatch: web}, {branchMatch: main}"), "{{repository}} {{branch}}", "web main"},
		{repositories("{repositoryMatch: web, pathsDoNotExist: [k8s/]}"), "{{branch}}", "Fix/It"},
		{repositories("{pathsExist: [k8s]}"), "", "does not say whether the branch main of db has k8s"},
		{strings.Replace(repositories(""), "true", "false", 1), "", noAnswer},

		{plugin("1"), "{{deep.list.0}} {{deep.list.1}}", "1 x"},
		{plugin("1"), "{{.values.v}} {{toJson .generator.input.parameters.pr}}", `one! "1"`},
		{plugin("3"), "", noAnswer},
		{"{plugin: {configMapRef: {name: q}}}", "", noAnswer},
		{matrix(pulls(""), plugin("{{.number}}")), "{{.number}} {{.digest}}", "1 one|2 two"},
		{"{merge: {mergeKeys: [number], generators: [" + pulls("") + ", {list: {elements: [{number: '2', title: New}]}}]}}",
			"{{title}}", "Fix|New"},
	} {
		// A template with a dot is a Go template. Each parameter set gets a name of its own from the parameters that it has.
		isGo, name := strings.Contains(c.show, "{{.") || strings.Contains(c.show, " ."), "{{number}}"
		switch {
		case isGo:
			name = "a{{toJson . | sha1sum}}"
		case strings.Contains(c.generator, "scmProvider"):
			name = "{{repository}}-{{branchNormalized}}"
		case strings.HasPrefix(c.generator, "{plugin"):
			name = "{{digest}}"
		}
		const text = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, spec: {goTemplate: %t,
  generators: [%s], template: {metadata: {name: %q, annotations: {show: %q}}, spec: {destination: {}}}}}`
		sets, err := manifest.Parse("set.yaml", fmt.Appendf([]byte("---\n"), text, isGo, c.generator, name, c.show))
		testenv.Must(t, err)
		apps, err := Options{}.Expand(t.Context(), sets[0], World{Answers: parseAnswers(t, recorded...)})
		shown := map[string]bool{}
		for _, app := range apps {
			shown[app.Text("metadata", "annotations", "show")] = true
		}
		got := strings.Join(sortedKeys(shown), "|")
		if err != nil && (c.show != "" || !strings.Contains(err.Error(), c.want)) || err == nil && got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.generator, got, err, c.want)
		}
		if c.want == noAnswer && !errors.Is(err, ErrLive) {
			t.Errorf("%s: %v is not ErrLive", c.generator, err)
		}
	}
}

func TestMalformedAnswers(t *testing.T) {
	testenv.Must(t, CheckAnswers(parseAnswers(t, recorded...)))
	const pulls = "generator: {pullRequest: {github: {}}}"
	for spec, want := range map[string]string{
		"generator: {list: {}}": "must hold one pullRequest",
		pulls:                   "it needs spec.pullRequests",
		pulls + ", pullRequests: [], parameters: []":       "spec.parameters does not answer",
		pulls + ", pullRequests: [{number: 1}]":            "it needs number, branch",
		pulls + ", pullRequests: [{head_sha: a}]":          `unknown field "pullRequests[0].head_sha"`,
		pulls + ", pullRequests: [{headSHA: 1234567}]":     "headSHA must be text",
		"generator: {scmProvider: {}}, repositories: [{}]": "it needs organization",
		recorded[2]: "answers the same query as GeneratorAnswer/a0",
	} {
		if err := CheckAnswers(parseAnswers(t, recorded[2], spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}
