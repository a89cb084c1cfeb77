package plugin

import (
	"slices"

	"github.com/slipway/slipway/generators/flux"
)

const useFlux = "flux"

func (s *settings) fluxTable() []setting {
	f := &s.flux
	return []setting{
		oneOf("flux.mode", &f.Mode, "`expand`, the default, turns Flux objects into their workloads. `delegate` emits the objects that have Flux apply this app.", flux.Expand, flux.Delegate),
		list("flux.objects", &f.Objects, "To expand: files or globs with stand-ins for the ConfigMaps, Secrets and sources that exist only in the cluster."),
		flag("flux.allowUndefined", &f.AllowUndefined, "To expand: takes an undefined `postBuild` variable to be empty, as Flux did before 2.9."),
		text("flux.interval", &f.Interval, "To delegate: how often Flux reconciles. The default is `10m`."),
		text("flux.path", &f.Path, "To delegate: the directory to apply. The default is the app's, or the root of the OCI artifact."),
		text("flux.targetNamespace", &f.TargetNamespace, "To delegate: the namespace for all the workloads."),
		text("flux.secretName", &f.SecretName, "To delegate: the Secret that Flux logs in to the source with."),
		text("flux.ociURL", &f.OCIURL, "To delegate: an `oci://` artifact to apply in place of this repository."),
		text("flux.ociVersion", &f.OCIVersion, "To delegate: that artifact's tag, digest or range of versions. Build variables are expanded."),
	}
}

// fluxUse says what the flux generator is to do, which decides the settings that it takes.
type fluxUse struct{ delegates, chart bool }

func (s *settings) fluxUse() fluxUse {
	return fluxUse{s.flux.Mode == flux.Delegate, s.helm.Chart != ""}
}

func (u fluxUse) takes(s *setting) bool {
	switch s.name {
	case "flux.mode":
		return true
	case "flux.objects", "flux.allowUndefined":
		return !u.delegates
	case "flux.path", "flux.ociURL", "flux.ociVersion":
		return u.delegates && !u.chart
	case "helm.chart":
		return u.delegates
	}
	if s.group() == useHelm {
		// Flux asks the cluster for its capabilities.
		return u.delegates && u.chart && !slices.Contains([]string{"helm.kubeVersion", "helm.apiVersions"}, s.name)
	}
	return u.delegates && s.group() == useFlux
}
