package appset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

// scmRepository is one branch of a repository in a GeneratorAnswer.
type scmRepository struct {
	Organization string `json:"organization"`
	Repository   string `json:"repository"`
	// ID is a number or a text, depending on the provider.
	ID     json.RawMessage `json:"id"`
	URL    string          `json:"url"`
	Branch string          `json:"branch"`
	SHA    string          `json:"sha"`
	Labels []string        `json:"labels"`
	// Paths says whether the branch has each path that a filter asks about.
	Paths map[string]bool `json:"paths"`
}

func checkRepositories(all []scmRepository) error {
	for i, r := range all {
		if r.Organization == "" || r.Repository == "" || r.URL == "" || r.Branch == "" || r.SHA == "" {
			return fmt.Errorf("spec.repositories[%d]: it needs organization, repository, url, branch and sha", i)
		}
	}
	return nil
}

type scmFilter struct {
	RepositoryMatch, LabelMatch, BranchMatch filterPattern
	PathsExist, PathsDoNotExist              []string
}

func (f scmFilter) isForBranches() bool {
	return f.BranchMatch.isSet() || f.PathsExist != nil || f.PathsDoNotExist != nil
}

func (f scmFilter) passes(r scmRepository) (bool, error) {
	hasLabel := !f.LabelMatch.isSet() || slices.ContainsFunc(r.Labels, f.LabelMatch.matches)
	if !hasLabel || !f.RepositoryMatch.matches(r.Repository) || !f.BranchMatch.matches(r.Branch) {
		return false, nil
	}
	for i, name := range slices.Concat(f.PathsExist, f.PathsDoNotExist) {
		name = strings.TrimRight(name, "/")
		exists, isRecorded := r.Paths[name]
		if !isRecorded {
			const format = "%w, as its answer does not say whether the branch %s of %s has %s; add paths: {%[4]q: true} there, or false"
			return false, fmt.Errorf(format, ErrLive, r.Branch, r.Repository, name)
		}
		if mustExist := i < len(f.PathsExist); exists != mustExist {
			return false, nil
		}
	}
	return true, nil
}

// passingAny returns the repositories that pass at least one filter, or all if there is no filter.
func passingAny(filters []scmFilter, all []scmRepository) (passing []scmRepository, err error) {
	if len(filters) == 0 {
		return all, nil
	}
	for _, r := range all {
		for _, f := range filters {
			passes, err := f.passes(r)
			if err != nil {
				return nil, err
			}
			if passes {
				passing = append(passing, r)
				break
			}
		}
	}
	return passing, nil
}

func (x expansion) repositories(config manifest.Value, recorded []scmRepository) (sets []params, err error) {
	var spec struct {
		Filters []scmFilter
		Values  map[string]string
	}
	if err := manifest.Decode(config, &spec); err != nil {
		return nil, err
	}
	// The controller first filters the repositories, and then their branches. So an entry must pass one filter of each sort.
	var forRepositories, forBranches []scmFilter
	for _, f := range spec.Filters {
		if f.isForBranches() {
			forBranches = append(forBranches, f)
		} else if f.RepositoryMatch.isSet() || f.LabelMatch.isSet() {
			forRepositories = append(forRepositories, f)
		}
	}
	for _, filters := range [][]scmFilter{forRepositories, forBranches} {
		recorded, err = passingAny(filters, recorded)
		if err != nil {
			return nil, err
		}
	}
	for _, r := range recorded {
		p := params{
			"organization": r.Organization, "repository": r.Repository, "url": r.URL, "labels": strings.Join(r.Labels, ","),
			"branch": r.Branch, "branchNormalized": normalize(r.Branch),
			"sha": r.SHA, "short_sha": shorten(r.SHA, 8), "short_sha_7": shorten(r.SHA, 7),
		}
		if number, err := strconv.ParseInt(string(r.ID), 10, 64); err == nil {
			p["repository_id"] = number
		} else if id, err := manifest.FromJSON(string(r.ID)); err == nil && id != nil {
			p["repository_id"] = id
		}
		if err := x.addValues(p, spec.Values, r.URL+" "+r.Branch); err != nil {
			return nil, err
		}
		sets = append(sets, p)
	}
	return sets, nil
}
