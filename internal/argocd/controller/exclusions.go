package controller

import (
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// filterRule is an entry of resource.exclusions or resource.inclusions. An empty list matches everything.
type filterRule struct{ APIGroups, Kinds, Clusters []string }

type resourceFilter struct{ exclusions, inclusions []filterRule }

// readResourceFilter treats a list that cannot be parsed as empty.
func readResourceFilter(config argocd.Config) resourceFilter {
	read := func(key string) (rules []filterRule) {
		if yaml.Unmarshal([]byte(config[key]), &rules) != nil {
			return nil
		}
		return rules
	}
	return resourceFilter{exclusions: read("resource.exclusions"), inclusions: read("resource.inclusions")}
}

func (r filterRule) coversKind(o manifest.Object) bool {
	kind := len(r.Kinds) == 0 || slices.Contains(r.Kinds, "*") || slices.Contains(r.Kinds, o.Kind())
	return kind && anyMatches(r.APIGroups, o.Group())
}

// coversServer reports whether the rule is sure to cover a cluster. An empty server is unknown.
func (r filterRule) coversServer(server string) bool {
	if server == "" {
		return len(r.Clusters) == 0 || slices.Contains(r.Clusters, "*")
	}
	return anyMatches(r.Clusters, server)
}

func anyMatches(patterns []string, text string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return argocd.Match(pattern, text) })
}

// whyExcluded says why Argo CD does not manage an object's kind in any of the clusters, or returns "".
func (f resourceFilter) whyExcluded(o manifest.Object, targets []cluster) (reason string) {
	if isAlwaysExcluded(o) {
		return "Argo CD never applies an object of this kind."
	}
	for _, c := range targets {
		reason = f.whyExcludedOn(o, c.server)
		if reason == "" {
			break
		}
	}
	return reason
}

func (f resourceFilter) whyExcludedOn(o manifest.Object, server string) string {
	excludes := func(r filterRule) bool { return r.coversKind(o) && r.coversServer(server) }
	if slices.ContainsFunc(f.exclusions, excludes) {
		return "Argo CD does not apply it, because resource.exclusions in argocd-cm covers its kind."
	}
	// Inclusions limit only the clusters that they mention.
	limitsCluster := func(r filterRule) bool { return r.coversServer(server) }
	mayInclude := func(r filterRule) bool { return r.coversKind(o) && (server == "" || r.coversServer(server)) }
	if slices.ContainsFunc(f.inclusions, limitsCluster) && !slices.ContainsFunc(f.inclusions, mayInclude) {
		return "Argo CD does not apply it, because resource.inclusions in argocd-cm lacks its kind."
	}
	return ""
}

func isAlwaysExcluded(o manifest.Object) bool {
	switch o.Group() {
	case "events.k8s.io", "metrics.k8s.io":
		return true
	case "coordination.k8s.io":
		return o.Kind() == "Lease"
	case "":
		return o.Kind() == "Event"
	}
	return false
}
