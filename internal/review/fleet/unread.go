package fleet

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
	"github.com/slipway/slipway/internal/phrase"
	"github.com/slipway/slipway/internal/repo"
)

var (
	// prose matches the files that are only for people to read.
	prose = regexp.MustCompile(`(?i)(^|/)(readme|license|changelog|codeowners|notes)[^/]*$|\.(md|rst|adoc|png|svg|jpe?g)$`)
	// inputName matches the files that generators read besides manifests.
	inputName = regexp.MustCompile(`(?i)(^|/)([^/]*values[^/]*|kustomization|chart|slipway|helmfile)\.ya?ml$` +
		`|\.(jsonnet|libsonnet|tpl|gotmpl|cue)$`)
)

// unexamined returns a warning for each kind of change that a comparison of the two sides cannot see.
func (l *Loader) unexamined(b bothSides) []string {
	return slices.Concat(l.unreadFiles(b), l.rootsOutsideCheckout(), l.appsFetchingCheckout(b))
}

// unreadFiles warns of changed files that no app reads, or that an app reads at another revision or URL.
func (l *Loader) unreadFiles(b bothSides) (warnings []string) {
	others := l.sources.Others()
	readers := b.readersIn(append(slices.Collect(maps.Keys(others)), b.before.checkout, b.after.checkout))
	filesByReason := map[string][]string{}
	for _, name := range b.changed {
		outsideTheApp := len(l.options.Roots) == 0 && !repo.Within(l.options.Base.App.Path, name)
		if outsideTheApp || prose.MatchString(name) {
			continue
		}
		var reasons []string
		for repository, location := range others {
			if apps := b.readersElsewhere(name, repository, readers[repository]); len(apps) > 0 {
				reasons = append(reasons, l.readElsewhere(apps, location))
			}
		}
		if len(reasons) == 0 && !b.wasRead(name, readers) && b.couldMatter(name) && !b.belongsToFailedApp(name) {
			reasons = []string{"no app reads it"}
		}
		if len(reasons) > 0 && b.differs(name) {
			for _, reason := range reasons {
				filesByReason[reason] = append(filesByReason[reason], name)
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(filesByReason)) {
		warnings = append(warnings, fmt.Sprintf("%s changed, but %s", phrase.SomeOf(filesByReason[reason], 20), reason))
	}
	return warnings
}

// readers maps each read of a file, or listing of a directory, to the apps that made it.
// A read by an ApplicationSet's generator or by a $ref has the empty name.
type readers map[repo.Read][]string

func (r readers) add(reads []repo.Read, app string) {
	for _, read := range reads {
		read.Digest = repo.Digest{}
		if apps := r[read]; read.Op != repo.OpStat && (len(apps) == 0 || apps[len(apps)-1] != app) {
			r[read] = append(apps, app)
		}
	}
}

func (r readers) ofFile(name string) []string { return r[repo.Read{Op: repo.OpRead, Name: name}] }

// readersIn returns the readers in each of the repositories.
func (b bothSides) readersIn(repositories []*argocd.Repository) map[*argocd.Repository]readers {
	all := map[*argocd.Repository]readers{}
	for _, repository := range repositories {
		all[repository] = readers{}
		reads, _ := repository.Files.Reads()
		all[repository].add(reads, "")
	}
	for n := range b.top().all() {
		for i, result := range n.output.results {
			if r := all[n.output.requests[i].Repository]; r != nil {
				r.add(result.Inputs.Reads, n.String())
			}
		}
	}
	return all
}

// readersElsewhere returns the apps that read a file of this name in another repository,
// or that would find the file there if it were added.
func (b bothSides) readersElsewhere(name string, repository *argocd.Repository, r readers) []string {
	dir := path.Dir(name)
	if info, _ := repository.Tree.Lstat(name); info.Kind == repo.Missing && dir != "." && b.couldMatter(name) {
		return r[repo.Read{Op: repo.OpList, Name: dir}]
	}
	return r.ofFile(name)
}

func (l *Loader) readElsewhere(apps []string, at argocd.Location) string {
	apps = slices.DeleteFunc(distinct(apps), func(app string) bool { return app == "" })
	who := cmp.Or(phrase.SomeOf(apps, 3), "a generator or a $ref")
	if !l.sources.IsCheckout(at.RepoURL) {
		url := fetch.Redact(at.RepoURL)
		return fmt.Sprintf("it is read from %s by %s; if that is this repository, give --repo-map %[1]s=.", url, who)
	}
	return fmt.Sprintf("it is read at %s by %s, and that is not the branch under review", at.TargetRevision, who)
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// wasRead reports whether either side read a file of the checkout, or found apps in it.
func (b bothSides) wasRead(name string, readers map[*argocd.Repository]readers) bool {
	return slices.ContainsFunc([]*side{b.before, b.after}, func(s *side) bool {
		return readers[s.checkout].ofFile(name) != nil || slices.Contains(s.searched, name)
	})
}

// contents returns a file on each side, or nil where the file is missing.
func (b bothSides) contents(name string) (before, after []byte) {
	before, _ = repo.New(b.before.checkout.Tree).ReadFile(name)
	after, _ = repo.New(b.after.checkout.Tree).ReadFile(name)
	return before, after
}

// differs is needed because Git also lists files whose time has changed, and not their content.
func (b bothSides) differs(name string) bool { return !bytes.Equal(b.contents(name)) }

// couldMatter reports whether a file could hold manifests, or be a generator's input.
func (b bothSides) couldMatter(name string) bool {
	switch {
	case strings.HasPrefix(name, "."):
		return false
	case inputName.MatchString(name):
		return true
	case !manifest.HasExtension(name):
		return false
	}
	before, after := b.contents(name)
	return manifest.LooksLikeManifest(manifest.Readable(before)) || manifest.LooksLikeManifest(manifest.Readable(after))
}

// belongsToFailedApp reports whether a file is in the directory of an app whose failure is already reported.
func (b bothSides) belongsToFailedApp(name string) bool {
	holdsFile := func(req argocd.Request) bool {
		return req.Repository.Location.Root == b.after.checkout.Location.Root && repo.Within(req.Render.App.Path, name)
	}
	for n := range b.top().all() {
		if n.status.IsFailure() && slices.ContainsFunc(n.output.requests, holdsFile) {
			return true
		}
	}
	return false
}

func (l *Loader) rootsOutsideCheckout() (warnings []string) {
	for _, root := range l.options.Roots {
		if root.Path == "" {
			warnings = append(warnings, root.Label+" has no earlier side, so changes to its own Applications are not shown; "+
				"give --app a file or directory that Git tracks")
		}
	}
	return warnings
}

// appsFetchingCheckout warns of the apps that fetch this repository by its URL, as a remote Kustomize base does.
func (l *Loader) appsFetchingCheckout(b bothSides) []string {
	isCheckout := func(ref fetch.Ref) bool { return l.sources.IsCheckout(ref.URL) }
	var apps []string
	for n := range b.after.top.all() {
		for _, result := range n.output.results {
			if slices.ContainsFunc(result.Inputs.Repositories, isCheckout) {
				apps = append(apps, n.String())
			}
		}
	}
	isRealChange := func(name string) bool { return !prose.MatchString(name) && b.differs(name) }
	if len(apps) == 0 || !slices.ContainsFunc(b.changed, isRealChange) {
		return nil
	}
	names := phrase.SomeOf(distinct(apps), 5)
	return []string{"this repository is fetched by its URL in " + names + ", where changes to the working tree are not seen"}
}
