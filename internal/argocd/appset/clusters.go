package appset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// The cluster that Argo CD runs in.
const (
	LocalName   = "in-cluster"
	LocalServer = "https://kubernetes.default.svc"
)

// SecretTypeLabel says whether one of Argo CD's Secrets describes a cluster or a repository.
const SecretTypeLabel = "argocd.argoproj.io/secret-type" //nolint:gosec // It is a label's name.

// IsCluster reports whether an object is one of Argo CD's cluster Secrets.
func IsCluster(o manifest.Object) bool {
	return o.Kind() == "Secret" && o.Text("metadata", "labels", SecretTypeLabel) == "cluster"
}

func clusterField(secret manifest.Object, key string) string {
	text, _ := secret.SecretText(key) // The cluster would refuse a Secret that is not base64.
	return text
}

func (x expansion) clusters(config manifest.Value) ([]params, error) {
	var spec struct {
		Values   map[string]string
		FlatList bool
	}
	wanted, err := parseSelector(manifest.Get(config, "selector"))
	if err == nil {
		err = manifest.Decode(config, &spec)
	}
	if err != nil {
		return nil, err
	}
	byName, addLocal := map[string]params{}, wanted.isEmpty()
	for _, secret := range x.Clusters {
		var metadata struct{ Labels, Annotations map[string]string }
		if err := manifest.Decode(secret.Data["metadata"], &metadata); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", secret.Source, secret, err)
		}
		name, server := clusterField(secret, "name"), clusterField(secret, "server")
		addLocal = addLocal && server != LocalServer
		if !wanted.matches(metadata.Labels) {
			continue
		}
		p := params{"name": name, "nameNormalized": normalize(name), "server": server, "project": clusterField(secret, "project")}
		if x.isGo() {
			p["metadata"] = params{}
		}
		for field, entries := range map[string]map[string]string{"labels": metadata.Labels, "annotations": metadata.Annotations} {
			if x.isGo() && len(entries) > 0 {
				x.put(p, entries, "metadata", field) // In a map of strings, index finds "" for a missing key.
				continue
			}
			for key, value := range entries {
				x.put(p, value, "metadata", field, key)
			}
		}
		byName[name] = p
	}
	var sets []params
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sets = append(sets, byName[name])
	}
	if addLocal {
		sets = append(sets, params{"name": LocalName, "nameNormalized": LocalName, "server": LocalServer, "project": ""})
	}
	for _, p := range sets {
		if err := x.addValues(p, spec.Values, manifest.Text(p, "name")); err != nil {
			return nil, err
		}
	}
	if spec.FlatList {
		return []params{{"clusters": sets}}, nil
	}
	return sets, nil
}
