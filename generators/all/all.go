// Package all is the list of generators.
package all

import (
	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/generators/build"
	"github.com/slipway/slipway/generators/clusterapi"
	"github.com/slipway/slipway/generators/directory"
	"github.com/slipway/slipway/generators/flux"
	"github.com/slipway/slipway/generators/helm"
	"github.com/slipway/slipway/generators/helmfile"
	"github.com/slipway/slipway/generators/jsonnet"
	"github.com/slipway/slipway/generators/kustomize"
	"github.com/slipway/slipway/generators/lovely"
	"github.com/slipway/slipway/generators/tanka"
)

// Generators are in the order of detection, and of the form and the reference page.
var Generators = []generators.Spec{
	build.Spec,
	directory.Spec,
	helm.Spec,
	helmfile.Spec,
	jsonnet.Spec,
	kustomize.Spec,
	clusterapi.Spec,
	flux.Spec,
	lovely.Spec,
	tanka.Spec,
}
