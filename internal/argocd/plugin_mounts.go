package argocd

import (
	"slices"

	"github.com/slipway/slipway/internal/manifest"
)

// IsRepoServer reports whether an object is the Deployment of Argo CD's repo-server.
func IsRepoServer(o manifest.Object) bool {
	return o.Kind() == "Deployment" && len(repoServerImages(o)) > 0
}

// Mounts reports whether any container of a Deployment gets one key of a ConfigMap as a file.
func Mounts(deployment manifest.Object, configMap, key string) bool {
	pod := manifest.Get(deployment.Data, "spec", "template", "spec")
	// files maps each volume that has the key to the key's path in it.
	files := map[string]string{}
	for _, volume := range manifest.Items(pod, "volumes") {
		for _, source := range append(slices.Clone(manifest.Items(volume, "projected", "sources")), volume) {
			if file := pathOfKey(manifest.Get(source, "configMap"), configMap, key); file != "" {
				files[manifest.Text(volume, "name")] = file
			}
		}
	}
	for _, container := range slices.Concat(manifest.Items(pod, "containers"), manifest.Items(pod, "initContainers")) {
		for _, mount := range manifest.Items(container, "volumeMounts") {
			file, part := files[manifest.Text(mount, "name")], manifest.Text(mount, "subPath")
			if file != "" && (part == "" || part == file) {
				return true
			}
		}
	}
	return false
}

// pathOfKey returns where a volume's configMap field puts a key, or "".
func pathOfKey(source manifest.Value, configMap, key string) string {
	if manifest.Text(source, "name") != configMap {
		return ""
	}
	items := manifest.Items(source, "items")
	if len(items) == 0 {
		return key
	}
	for _, item := range items {
		if manifest.Text(item, "key") == key {
			return manifest.Text(item, "path")
		}
	}
	return ""
}
