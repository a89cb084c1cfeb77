// Package e2e holds only tests, which run the built binary against the real
// Argo CD, helm and kustomize. A test is skipped when its peer is missing.
//
// ARGOCD_BIN names the argocd program. Its repo-server also needs redis-server
// and git on PATH, and helm and kustomize to render natively.
//
// SLIPWAY_CORPUS is a list of directories, in the form of PATH. Each chart and
// kustomization in them is rendered by slipway and by its peers.
package e2e
