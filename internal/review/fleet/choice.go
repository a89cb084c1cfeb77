package fleet

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/reach"
)

// Choice says which apps the user asks about. The zero value chooses all.
type Choice struct {
	// Only and Exclude hold patterns for the names of apps.
	Only, Exclude []string
	// Selector, if set, must match an app's labels.
	Selector labels.Selector
}

// IsSet reports whether any app may be left out.
func (c Choice) IsSet() bool { return len(c.Only)+len(c.Exclude) > 0 || c.Selector != nil }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The flag has checked the pattern.
		return matched
	})
}

func (c Choice) matchesLabels(o manifest.Object) bool {
	set := labels.Set{}
	for key, value := range manifest.Fields(o.Data, "metadata", "labels") {
		set[key] = manifest.Text(value)
	}
	return c.Selector == nil || c.Selector.Matches(set)
}

// chooses takes an app's name, and its definition if it has one.
func (c Choice) chooses(name string, o manifest.Object) bool {
	return (len(c.Only) == 0 || matchesAny(c.Only, name)) && !matchesAny(c.Exclude, name) && c.matchesLabels(o)
}

// check refuses a pattern or a selector that matches no app, because an empty report would read as good news.
func (c Choice) check(top nodes) error {
	apps := slices.Collect(top.all())
	const advice = "`slipway tree` shows them, and any that failed"
	for _, pattern := range c.Only {
		if !slices.ContainsFunc(apps, func(n *node) bool { return matchesAny([]string{pattern}, n.definition.name) }) {
			return fmt.Errorf("--only %s matches no app; %s", pattern, advice)
		}
	}
	if c.IsSet() && !slices.ContainsFunc(apps, func(n *node) bool { return c.chooses(n.definition.name, n.definition.object) }) {
		return fmt.Errorf("--only, --exclude and --selector leave no app; %s", advice)
	}
	return nil
}

// isChosen reports whether the user asked about an app. A selector may choose it by its labels on the other side.
func (l *Loader) isChosen(n *node) bool {
	d := n.definition
	return l.options.Choice.chooses(d.name, d.object) || l.other.chosen[d.id()]
}

// selects reports whether an app is to be reported on. That includes a failed parent,
// since the apps that the user asked about may be its children.
func (l *Loader) selects(n *node) bool {
	d, choice := n.definition, l.options.Choice
	switch {
	case l.isChosen(n):
		return true
	case !n.status.IsFailure() || matchesAny(choice.Exclude, d.name):
		return false
	case d.kind == "":
		// A broken root file is named by its path, whose slashes * does not match.
		return len(choice.Only) == 0 || matchesAny(choice.Only, "")
	}
	return d.kind == appset.Kind || n.mentionsApps
}

var (
	mentionsApp = regexp.MustCompile(`kind["']?\s*[:=]\s*["']?Application`)
	// mentionsSettings matches the other objects that say which apps there are, or how they are rendered.
	mentionsSettings = regexp.MustCompile(`AppProject|ArgoCD["'\s]|secret-type|argocd-cm|argocd-repo-server|ConfigManagementPlugin`)
	mentionsCRD      = regexp.MustCompile(`CustomResourceDefinition`)
	// hidesInput matches a download, an encrypted file and a packed chart, whose content only a render shows.
	hidesInput = regexp.MustCompile(`(?m)(?:^\s*-|[\[,]|repository|repo|url|chart|remote)["']?:?\s*["']?(?:\w+://|git@|git::|github\.com/)` +
		`|ENC\[AES256|^\x1f`)
	// runsPrograms matches the files that make an app a build.
	runsPrograms = regexp.MustCompile(`(?i)(^|/)(gnumakefile|makefile|configure|slipway\.yaml|helmfile[^/]*)$`)
)

// isNeeded reports whether an Application must be rendered. An app that the user has left
// out is needed unless its files show that it gives nothing which could lead to a chosen app.
func (l *Loader) isNeeded(s *side, n *node, requests []argocd.Request) bool {
	if l.isChosen(n) {
		return true
	}
	needed := l.other.rendered[n.definition.id()]
	var reaches []*reach.Reach
	inspect := func(name string, data []byte) bool {
		n.mentionsApps = n.mentionsApps || mentionsApp.Match(data)
		needed = needed || n.mentionsApps || mentionsSettings.Match(data) || l.options.NeedsCRDs && mentionsCRD.Match(data)
		needed = needed || hidesInput.Match(data) || runsPrograms.MatchString(name)
		return !n.mentionsApps
	}
	for _, req := range requests {
		app := req.Render.App
		needed = needed || app.Plugin.Hosted()
		for _, text := range app.Env {
			if text != app.Env[generators.RepoURL] {
				inspect("", []byte(text))
			}
		}
		for name, data := range app.ExtraFiles {
			inspect(name, data)
		}
		paths := []string{app.Path}
		if req.Repository == s.checkout {
			paths = append(paths, reach.PathsOf(n.definition.object, l.isOwn)...)
		}
		found := reach.Search{Tree: req.Repository.Tree, Visit: inspect}.From(paths)
		needed = needed || found.IsCutShort()
		if req.Repository == s.checkout {
			reaches = append(reaches, found)
		}
	}
	if !needed {
		n.reach = reaches
	}
	return needed
}
