package api

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
)

// settings holds the part of argocd-cm that the API tells.
type settings struct {
	ControllerNamespace         string
	AppLabelKey, TrackingMethod string
	KustomizeOptions            struct{ BuildOptions string }
	KustomizeVersions           []string
	ResourceOverrides           map[string]struct{ IgnoreDifferences string }
}

func (c *Client) readSettings(ctx context.Context) error {
	if err := get(ctx, c, "/api/v1/settings", nil, &c.settings); err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	// The server tells its namespace only to a user who is logged in, or if it needs no login at all.
	if c.settings.ControllerNamespace == "" {
		return c.loginError()
	}
	return nil
}

// TrackingLabel returns the label that Argo CD sets on each object, or "" if it tracks objects by an annotation alone.
func (c *Client) TrackingLabel() string {
	method := c.settings.TrackingMethod
	if method == "" && c.version.Major() < 3 {
		method = "label"
	}
	if !strings.Contains(method, "label") {
		return ""
	}
	return cmp.Or(c.settings.AppLabelKey, "app.kubernetes.io/instance")
}

// configMap returns argocd-cm, with the keys that a dry run reads and that the API tells.
func (s settings) configMap() manifest.Object {
	data := manifest.Map{"kustomize.buildOptions": s.KustomizeOptions.BuildOptions}
	for _, version := range s.KustomizeVersions {
		data["kustomize.path."+version] = "(not exported)"
	}
	for kind, override := range s.ResourceOverrides {
		if kind == "*/*" {
			kind = "all"
		}
		if hasRule(override.IgnoreDifferences) {
			data["resource.customizations.ignoreDifferences."+strings.Replace(kind, "/", "_", 1)] = override.IgnoreDifferences
		}
	}
	return manifest.Object{Data: manifest.Map{
		"apiVersion": "v1", "kind": "ConfigMap", "data": data,
		"metadata": manifest.Map{
			"name": "argocd-cm", "namespace": s.ControllerNamespace, "annotations": manifest.Map{argocd.PartialAnnotation: "true"},
		},
	}}
}

// hasRule is false for the empty lists that the server sends for a kind with only a health check or actions.
func hasRule(ignoreDifferences string) bool { return strings.Contains(ignoreDifferences, "\n- ") }
