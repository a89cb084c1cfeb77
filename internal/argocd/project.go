package argocd

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/giturl"
	"github.com/slipway/slipway/internal/manifest"
)

// IsProject reports whether an object is an AppProject.
func IsProject(o manifest.Object) bool { return o.Group() == "argoproj.io" && o.Kind() == "AppProject" }

// Project is an AppProject's spec, as far as it bounds an app.
type Project struct {
	SourceRepos  []string
	Destinations []Destination
	// A missing namespace whitelist allows all kinds, and a missing cluster whitelist none.
	ClusterResourceWhitelist, ClusterResourceBlacklist     []resourceRule
	NamespaceResourceWhitelist, NamespaceResourceBlacklist []resourceRule
}

type resourceRule struct{ Group, Kind, Name string }

// With returns the project with the rules of a global one added.
func (p Project) With(global Project) Project {
	return Project{
		slices.Concat(p.SourceRepos, global.SourceRepos), slices.Concat(p.Destinations, global.Destinations),
		slices.Concat(p.ClusterResourceWhitelist, global.ClusterResourceWhitelist), slices.Concat(p.ClusterResourceBlacklist, global.ClusterResourceBlacklist),
		// A list that is empty stays so, as it allows nothing.
		append(slices.Clip(p.NamespaceResourceWhitelist), global.NamespaceResourceWhitelist...), slices.Concat(p.NamespaceResourceBlacklist, global.NamespaceResourceBlacklist),
	}
}

// GlobalsOf names the global projects that select an AppProject.
func (c Config) GlobalsOf(project manifest.Object) (names []string) {
	var globals []struct {
		ProjectName   string
		LabelSelector metav1.LabelSelector
	}
	var own labels.Set
	// Argo CD too goes without them if they cannot be read.
	if yaml.Unmarshal([]byte(c["globalProjects"]), &globals) != nil || manifest.Decode(manifest.Get(project.Data, "metadata", "labels"), &own) != nil {
		return nil
	}
	for _, g := range globals {
		selector, err := metav1.LabelSelectorAsSelector(&g.LabelSelector)
		if err == nil && g.ProjectName != project.Name() && selector.Matches(own) {
			names = append(names, g.ProjectName)
		}
	}
	return names
}

// matches follows Argo CD's patterns, in which a leading ! inverts the match.
func matches(pattern, text, separators string) bool {
	pattern, inverted := strings.CutPrefix(pattern, "!")
	if pattern == "*" && !inverted {
		return true
	}
	return matchGlob(pattern, text, separators) != inverted
}

func denies(pattern, text string) bool {
	return strings.HasPrefix(pattern, "!") && !matches(pattern, text, "")
}

// AllowsSource reports whether an app may use a repository.
func (p Project) AllowsSource(url string) (allowed bool) {
	for _, pattern := range p.SourceRepos {
		matched := matches(giturl.AsArgoCD(pattern), giturl.AsArgoCD(url), "/")
		if !matched && strings.HasPrefix(pattern, "!") {
			return false
		}
		allowed = allowed || matched
	}
	return allowed
}

// AllowsDestination reports whether an app may deploy there. A cluster's name or
// server that is not known is taken to match.
func (p Project) AllowsDestination(d Destination) (allowed bool) {
	for _, rule := range p.Destinations {
		inCluster := rule.Name != "" && (d.Name == "" || matches(rule.Name, d.Name, ""))
		onServer := rule.Server != "" && (d.Server == "" || matches(rule.Server, d.Server, ""))
		inNamespace := matches(rule.Namespace, d.Namespace, "")
		switch {
		case (inCluster || onServer) && inNamespace:
			allowed = true
		case d.Name != "" && denies(rule.Name, d.Name), d.Server != "" && denies(rule.Server, d.Server) && inNamespace,
			d.Server != "" && onServer && denies(rule.Namespace, d.Namespace):
			return false
		}
	}
	return allowed
}

// RefusedBy returns the list that keeps an app from deploying an object, or "".
func (p Project) RefusedBy(o manifest.Object, namespaced bool) string {
	listed := func(rules []resourceRule) bool {
		return slices.ContainsFunc(rules, func(r resourceRule) bool {
			group, _ := path.Match(r.Group, o.Group())
			kind, _ := path.Match(r.Kind, o.Kind())
			name, _ := path.Match(cmp.Or(r.Name, "*"), o.Name())
			// Only the lists of cluster-scoped kinds can name an object.
			return group && kind && (name || namespaced)
		})
	}
	switch {
	case namespaced && p.NamespaceResourceWhitelist != nil && !listed(p.NamespaceResourceWhitelist):
		return "namespaceResourceWhitelist"
	case namespaced && listed(p.NamespaceResourceBlacklist):
		return "namespaceResourceBlacklist"
	case !namespaced && !listed(p.ClusterResourceWhitelist):
		return "clusterResourceWhitelist"
	case !namespaced && listed(p.ClusterResourceBlacklist):
		return "clusterResourceBlacklist"
	}
	return ""
}
