package schema

import "github.com/slipway/slipway/internal/manifest"

// IsWellKnown reports whether an object's apiVersion and kind are among Kubernetes' or Argo CD's own.
func IsWellKnown(o manifest.Object) bool { return isBuiltIn(kindOf(o)) || argoSchema(kindOf(o)) != nil }
