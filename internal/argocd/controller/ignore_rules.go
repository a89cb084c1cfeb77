package controller

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// ignoreRule is an entry of ignoreDifferences. It has no managedFieldsManagers: only the cluster knows which fields those own.
type ignoreRule struct {
	Group, Kind, Name, Namespace    string
	JSONPointers, JQPathExpressions []string
}

// covers reports whether the rule applies to an object. Namespace is where the object goes, or "" if it is cluster-scoped.
func (r ignoreRule) covers(o manifest.Object, namespace string) bool {
	sameName := r.Name == "" || r.Name == o.Name()
	sameNamespace := r.Namespace == "" || r.Namespace == namespace
	return sameName && sameNamespace && argocd.Match(r.Group, o.Group()) && argocd.Match(r.Kind, o.Kind())
}

// ignoreSettings is what argocd-cm ignores in every app.
type ignoreSettings struct {
	rules           []ignoreRule
	aggregatedRoles bool
}

// readIgnoreSettings passes over a setting that cannot be read.
func readIgnoreSettings(config argocd.Config) (settings ignoreSettings) {
	texts := ignoreTexts(config)
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		var fields struct{ JSONPointers, JQPathExpressions []string }
		if yaml.Unmarshal([]byte(texts[key]), &fields) != nil {
			continue
		}
		group, kind, hasGroup := strings.Cut(key, "/")
		if !hasGroup {
			group, kind = "", key
		}
		rule := ignoreRule{Group: group, Kind: kind, JSONPointers: fields.JSONPointers, JQPathExpressions: fields.JQPathExpressions}
		settings.rules = append(settings.rules, rule)
	}

	var options struct {
		IgnoreAggregatedRoles     bool
		IgnoreResourceStatusField string
	}
	if yaml.Unmarshal([]byte(config["resource.compareoptions"]), &options) != nil {
		return settings
	}
	settings.aggregatedRoles = options.IgnoreAggregatedRoles
	status := ignoreRule{Group: "*", Kind: "*", JSONPointers: []string{"/status"}}
	switch options.IgnoreResourceStatusField {
	case "none", "off", "false":
		return settings
	case "crd":
		status.Group, status.Kind = "apiextensions.k8s.io", "CustomResourceDefinition"
	}
	settings.rules = append(settings.rules, status)
	return settings
}

// ignoreTexts returns the YAML of each rule in argocd-cm, by "GROUP/KIND" or "KIND".
// A kind's own key replaces its entry in resource.customizations.
func ignoreTexts(config argocd.Config) map[string]string {
	texts := map[string]string{}
	var customizations map[string]struct{ IgnoreDifferences string }
	if yaml.Unmarshal([]byte(config["resource.customizations"]), &customizations) == nil {
		for kind, customization := range customizations {
			texts[kind] = customization.IgnoreDifferences
		}
	}
	for key, text := range config {
		kind, found := strings.CutPrefix(key, "resource.customizations.ignoreDifferences.")
		if !found {
			continue
		}
		if kind == "all" {
			kind = "*_*"
		}
		texts[strings.Replace(kind, "_", "/", 1)] = text
	}
	return texts
}
