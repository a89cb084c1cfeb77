package argocd

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/manifest"
)

const repoServerProgram = "argocd-repo-server"

// VersionMarks are texts to search for. The compact JSON of each object that Version reads has at least one of them.
var VersionMarks = []string{repoServerProgram, `"kind":"ArgoCD"`}

// Version returns the version of the Argo CD that the objects install, as in "v3.1.2". Of several installs it returns
// the oldest. It returns "" if there is no install, if the version of any is unknown, or if they bundle different Helms.
func Version(objects []manifest.Object) string {
	var oldest *semver.Version
	for _, o := range objects {
		for _, image := range repoServerImages(o) {
			version := versionOf(image)
			if version == nil || oldest != nil && helmOf(version) != helmOf(oldest) {
				return ""
			}
			if oldest == nil || version.LessThan(oldest) {
				oldest = version
			}
		}
	}
	if oldest == nil {
		return ""
	}
	return "v" + oldest.String()
}

// HelmOf returns the major version of the Helm that a version of Argo CD bundles, or "" if the text is no version.
func HelmOf(version string) generators.HelmVersion {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return ""
	}
	return helmOf(parsed)
}

// helmOf counts the release candidates of 3.5, the first release with Helm 4, as that release.
func helmOf(v *semver.Version) generators.HelmVersion {
	if v.Major() < 3 || v.Major() == 3 && v.Minor() < 5 {
		return generators.Helm3
	}
	return generators.Helm4
}

// repoServerImages returns the image of each repo-server that an object runs.
func repoServerImages(o manifest.Object) (images []string) {
	if isOperatorResource(o) {
		name := cmp.Or(o.Text("spec", "repo", "image"), o.Text("spec", "image"), "argocd")
		tag := cmp.Or(o.Text("spec", "repo", "version"), o.Text("spec", "version"))
		return []string{name + ":" + tag}
	}
	if o.Group() != "apps" || o.Kind() != "Deployment" {
		return nil
	}
	for _, container := range manifest.Items(o.Data, "spec", "template", "spec", "containers") {
		// Other components have the repo-server's address among their arguments, so only the first words count.
		words := slices.Concat(manifest.Items(container, "command"), manifest.Items(container, "args"))
		if len(words) > 0 && path.Base(manifest.Text(words[0])) == "entrypoint.sh" {
			words = words[1:]
		}
		runsIt := len(words) > 0 && path.Base(manifest.Text(words[0])) == repoServerProgram
		image := manifest.Text(container, "image")
		if image != "" && (runsIt || manifest.Text(container, "name") == repoServerProgram) {
			images = append(images, image)
		}
	}
	return images
}

// versionOf returns the version in an image's tag, or nil. An image with
// another name, or a version before 2, is taken to have a numbering of its own.
func versionOf(image string) *semver.Version {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ := strings.Cut(path.Base(image), ":")
	if name != "argocd" && name != "argo-cd" {
		return nil
	}
	version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	const firstYear = 2000 // A tag such as 2026.1.5 is a date.
	if err != nil || version.Major() < 2 || version.Major() >= firstYear {
		return nil
	}
	return version
}
