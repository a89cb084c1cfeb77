package appset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/gosimple/slug"

	"github.com/slipway/slipway/internal/manifest"
)

// pullRequest is an open pull request in a GeneratorAnswer.
type pullRequest struct {
	Number       int64    `json:"number"`
	Title        string   `json:"title"`
	Branch       string   `json:"branch"`
	TargetBranch string   `json:"targetBranch"`
	HeadSHA      string   `json:"headSHA"`
	Author       string   `json:"author"`
	Labels       []string `json:"labels"`
}

func checkPullRequests(all []pullRequest) error {
	for i, pull := range all {
		if pull.Number <= 0 || pull.Branch == "" || pull.TargetBranch == "" || pull.HeadSHA == "" {
			return fmt.Errorf("spec.pullRequests[%d]: it needs number, branch, targetBranch and headSHA", i)
		}
	}
	return nil
}

// filterPattern is a filter's regular expression. One that was left out matches everything.
type filterPattern struct{ compiled *regexp.Regexp }

func (p *filterPattern) UnmarshalText(text []byte) (err error) {
	p.compiled, err = regexp.Compile(string(text))
	return err
}

func (p filterPattern) isSet() bool { return p.compiled != nil }

func (p filterPattern) matches(text string) bool { return !p.isSet() || p.compiled.MatchString(text) }

type pullRequestFilter struct{ BranchMatch, TargetBranchMatch, TitleMatch filterPattern }

func (x expansion) pullRequests(config manifest.Value, recorded []pullRequest) (sets []params, err error) {
	var spec struct {
		Filters []pullRequestFilter
		Values  map[string]string
	}
	if err := manifest.Decode(config, &spec); err != nil {
		return nil, err
	}
	for _, pull := range recorded {
		passes := func(f pullRequestFilter) bool {
			return f.BranchMatch.matches(pull.Branch) && f.TargetBranchMatch.matches(pull.TargetBranch) && f.TitleMatch.matches(pull.Title)
		}
		if !pull.hasLabelsOf(config) || len(spec.Filters) > 0 && !slices.ContainsFunc(spec.Filters, passes) {
			continue
		}
		number := strconv.FormatInt(pull.Number, 10)
		p := params{
			"number": number, "title": pull.Title, "author": pull.Author,
			"branch": pull.Branch, "branch_slug": branchSlug(pull.Branch),
			"target_branch": pull.TargetBranch, "target_branch_slug": branchSlug(pull.TargetBranch),
			"head_sha": pull.HeadSHA, "head_short_sha": shorten(pull.HeadSHA, 8), "head_short_sha_7": shorten(pull.HeadSHA, 7),
		}
		if x.isGo() {
			p["labels"] = append([]string(nil), pull.Labels...)
		}
		if err := x.addValues(p, spec.Values, number); err != nil {
			return nil, err
		}
		sets = append(sets, p)
	}
	return sets, nil
}

// hasLabelsOf reports whether a pull request has every label that the provider asks for. One that was recorded
// with no labels field is taken to be from the service's answer, which has only such pull requests.
func (pull pullRequest) hasLabelsOf(config manifest.Value) bool {
	for _, provider := range []string{"github", "gitlab", "gitea", "azuredevops"} {
		for _, label := range manifest.Items(config, provider, "labels") {
			if pull.Labels != nil && !slices.Contains(pull.Labels, manifest.Text(label)) {
				return false
			}
		}
	}
	return true
}

func shorten(sha string, length int) string { return sha[:min(len(sha), length)] }

// configureSlugs gives the library the controller's settings, which it keeps in global variables.
var configureSlugs = sync.OnceFunc(func() {
	slug.MaxLength = 50
	slug.CustomSub = map[string]string{"_": "-"}
})

func branchSlug(branch string) string {
	configureSlugs()
	return slug.Make(branch)
}
