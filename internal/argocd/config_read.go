package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
)

const (
	mainConfigMap       = "argocd-cm"
	parametersConfigMap = "argocd-cmd-params-cm"
)

// IsConfig reports whether an object holds Argo CD's settings: one of the two
// ConfigMaps, or the operator's resource from which they are made.
func IsConfig(o manifest.Object) bool {
	return isOperatorResource(o) || o.Kind() == "ConfigMap" && (o.Name() == mainConfigMap || o.Name() == parametersConfigMap)
}

func isOperatorResource(o manifest.Object) bool {
	return o.Group() == "argoproj.io" && o.Kind() == "ArgoCD"
}

// ReadConfig takes the settings among objects. A tree may install Argo CD several times, and which install
// runs an app is not known. So a build option or a namespace for Applications counts if any install has it,
// and a setting that makes Argo CD ignore objects or fields counts only if all installs agree on it.
func ReadConfig(objects []manifest.Object) Config {
	var c, agreed Config
	lists := map[string][]string{}
	for _, o := range objects {
		if !IsConfig(o) {
			continue
		}
		own := settingsOf(o)
		if c == nil {
			c = Config{}
		}
		maps.Copy(c, own)
		if isOperatorResource(o) || o.Name() == parametersConfigMap {
			lists[ApplicationNamespaces] = append(lists[ApplicationNamespaces], own[ApplicationNamespaces])
		}
		if isOperatorResource(o) || o.Name() == mainConfigMap {
			lists[buildOptions] = append(lists[buildOptions], own[buildOptions])
			if agreed == nil {
				agreed = own
			}
			agreed = sharedSettings(agreed, own)
		}
	}
	maps.DeleteFunc(c, func(key, _ string) bool {
		_, isAgreed := agreed[key]
		return key == ApplicationNamespaces || strings.HasPrefix(key, "resource.") && !isAgreed
	})
	for key, separator := range map[string]string{buildOptions: " ", ApplicationNamespaces: ","} {
		if values, seen := lists[key]; seen {
			slices.Sort(values)
			c[key] = strings.Join(slices.Compact(values), separator)
		}
	}
	return c
}

func sharedSettings(a, b Config) Config {
	shared := Config{}
	for key, value := range a {
		if other, inBoth := b[key]; inBoth && other == value {
			shared[key] = value
		}
	}
	return shared
}

// settingsOf returns the keys that one object sets.
func settingsOf(o manifest.Object) Config {
	c := Config{}
	if !isOperatorResource(o) {
		c.add(manifest.Fields(o.Data, "data"))
		if o.Text("metadata", "annotations", PartialAnnotation) == "true" {
			c[PartialAnnotation] = "true"
		}
		return c
	}
	spec := o.Data["spec"]
	c.addOperatorFields(spec)
	// As in the operator, these keys replace what its own fields give.
	c.add(manifest.Fields(spec, "extraConfig"))
	c.add(manifest.Fields(spec, "cmdParams"))
	return c
}

func (c Config) add(entries manifest.Map) {
	for key, value := range entries {
		if value == nil {
			value = "" // The API server stores null as an empty text.
		}
		c[key] = fmt.Sprint(value)
	}
}

// addOperatorFields adds the keys that the operator makes from the fields of its resource.
func (c Config) addOperatorFields(spec manifest.Value) {
	for field, key := range map[string]string{
		"kustomizeBuildOptions":  buildOptions,
		"resourceExclusions":     "resource.exclusions",
		"resourceInclusions":     "resource.inclusions",
		"resourceCustomizations": "resource.customizations",
	} {
		if text := manifest.Text(spec, field); text != "" {
			c[key] = text
		}
	}
	for _, version := range manifest.Items(spec, "kustomizeVersions") {
		c["kustomize.version."+manifest.Text(version, "version")] = manifest.Text(version, "path")
	}

	var namespaces []string
	for _, namespace := range manifest.Items(spec, "sourceNamespaces") {
		namespaces = append(namespaces, manifest.Text(namespace))
	}
	c[ApplicationNamespaces] = strings.Join(namespaces, ",")

	const ignoreKey = "resource.customizations.ignoreDifferences."
	ignored := manifest.Get(spec, "resourceIgnoreDifferences")
	if all := manifest.Fields(ignored, "all"); all != nil {
		c[ignoreKey+"all"] = string(manifest.AppendJSON(nil, all))
	}
	for _, rule := range manifest.Items(ignored, "resourceIdentifiers") {
		kind := manifest.Text(rule, "kind")
		if group := manifest.Text(rule, "group"); group != "" {
			kind = group + "_" + kind
		}
		c[ignoreKey+kind] = string(manifest.AppendJSON(nil, manifest.Get(rule, "customization")))
	}
}
