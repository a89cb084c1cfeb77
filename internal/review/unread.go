package review

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/repo"
)

// readers has the apps that read each file or list each directory. A generator's or a $ref's reads have no app's name.
type readers map[repo.Read][]string

func (rs readers) add(reads []repo.Read, app string) {
	for _, r := range reads {
		r.Digest = repo.Digest{}
		if names := rs[r]; r.Op != repo.OpStat && (len(names) == 0 || names[len(names)-1] != app) {
			rs[r] = append(names, app)
		}
	}
}

// readsIn returns all that was read in each of the repositories.
func (c *comparison) readsIn(repositories []*argocd.Repository) map[*argocd.Repository]readers {
	all := map[*argocd.Repository]readers{}
	for _, p := range repositories {
		all[p] = readers{}
		reads, _ := p.Files.Reads()
		all[p].add(reads, "")
	}
	for n := range slices.Concat(c.after.top, c.before.top).All() {
		for i, result := range n.results {
			if p := n.requests[i].Repository; all[p] != nil {
				all[p].add(result.Inputs.Reads, n.String())
			}
		}
	}
	return all
}

var (
	prose = regexp.MustCompile(`(?i)(^|/)(readme|license|changelog|codeowners|notes)[^/]*$|\.(md|rst|adoc|png|svg|jpe?g)$`)
	// inputName matches the files that generators take besides manifests.
	inputName = regexp.MustCompile(`(?i)(^|/)([^/]*values[^/]*|kustomization|chart|slipway|helmfile)\.ya?ml$|\.(jsonnet|libsonnet|tpl|gotmpl|cue)$`)
)

// unread warns of the changes that the comparison could not see, with the reason for each.
func (c *comparison) unread() (warnings []string) {
	places, opened := map[*argocd.Repository]argocd.Location{}, []*argocd.Repository{c.before.own, c.after.own}
	for p, at := range c.elsewhere.Range {
		places[p.(*argocd.Repository)], opened = at.(argocd.Location), append(opened, p.(*argocd.Repository))
	}
	reads := c.readsIn(opened)
	byReason := map[string][]string{}
	for _, name := range c.changed {
		if prose.MatchString(name) || len(c.roots) == 0 && !repo.Within(c.Base.Path, name) {
			continue
		}
		read := repo.Read{Op: repo.OpRead, Name: name}
		var reasons []string
		for p, at := range places {
			apps := reads[p][read]
			if info, _ := p.Tree.Lstat(name); info.Kind == repo.Missing && path.Dir(name) != "." && c.couldMatter(name) {
				apps = reads[p][repo.Read{Op: repo.OpList, Name: path.Dir(name)}]
			}
			if len(apps) > 0 {
				reasons = append(reasons, c.readElsewhere(apps, at))
			}
		}
		isRead := reads[c.before.own][read] != nil || reads[c.after.own][read] != nil || slices.Contains(c.after.searched, name) || slices.Contains(c.before.searched, name)
		if len(reasons) == 0 && !isRead && c.couldMatter(name) && !c.belongsToFailure(name) {
			reasons = []string{"no app reads it"}
		}
		if len(reasons) > 0 && c.differs(name) {
			for _, reason := range reasons {
				byReason[reason] = append(byReason[reason], name)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		warnings = append(warnings, fmt.Sprintf("%s changed, but %s", someOf(byReason[reason], 20), reason))
	}
	return slices.Concat(warnings, c.oneSided(), c.fetchedBack())
}

func (c *comparison) readElsewhere(apps []string, at argocd.Location) string {
	apps = slices.DeleteFunc(tidy(slices.Clone(apps)), func(app string) bool { return app == "" })
	who := cmp.Or(someOf(apps, 3), "a generator or a $ref")
	if url := fetch.Redact(at.RepoURL); !c.checkout.is(at.RepoURL) {
		return fmt.Sprintf("it is read from %s by %s; if that is this repository, give --repo-map %[1]s=.", url, who)
	}
	return fmt.Sprintf("it is read at %s by %s, and that is not the branch under review", at.TargetRevision, who)
}

// contents returns a file on each side, or nil.
func (c *comparison) contents(name string) (was, is []byte) {
	was, _ = repo.New(c.before.own.Tree).ReadFile(name)
	is, _ = repo.New(c.after.own.Tree).ReadFile(name)
	return was, is
}

// differs is needed as Git also lists the files that were only touched.
func (c *comparison) differs(name string) bool { return !bytes.Equal(c.contents(name)) }

// couldMatter reports whether a file could hold manifests, or go into them.
func (c *comparison) couldMatter(name string) bool {
	if strings.HasPrefix(name, ".") || !manifest.HasExtension(name) && !inputName.MatchString(name) {
		return false
	}
	was, is := c.contents(name)
	return inputName.MatchString(name) || manifest.LooksLikeManifest(manifest.Readable(was)) || manifest.LooksLikeManifest(manifest.Readable(is))
}

// belongsToFailure reports whether a file is in the directory of an app whose failure is already reported.
func (c *comparison) belongsToFailure(name string) bool {
	for n := range slices.Concat(c.after.top, c.before.top).All() {
		if n.Error != "" && slices.ContainsFunc(n.requests, func(r argocd.Request) bool { return r.Repository.Dir == c.working.Dir && repo.Within(r.Path, name) }) {
			return true
		}
	}
	return false
}

func (c *comparison) oneSided() (warnings []string) {
	for _, r := range c.roots {
		if r.name == "" {
			warnings = append(warnings, r.label+" has no earlier side, so changes to its own Applications are not shown; give --app a file or directory that Git tracks")
		}
	}
	return warnings
}

// fetchedBack names the apps that reach this repository by its URL, as a remote Kustomize base does.
func (c *comparison) fetchedBack() []string {
	var apps []string
	for n := range c.after.top.All() {
		for _, result := range n.results {
			if slices.ContainsFunc(result.Inputs.Repositories, func(ref fetch.Ref) bool { return c.checkout.is(ref.URL) }) {
				apps = append(apps, n.String())
			}
		}
	}
	if len(apps) == 0 || !slices.ContainsFunc(c.changed, func(name string) bool { return !prose.MatchString(name) && c.differs(name) }) {
		return nil
	}
	return []string{"this repository is fetched by its URL in " + someOf(tidy(apps), 5) + ", where changes to the working tree are not seen"}
}
