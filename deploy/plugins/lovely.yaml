# For Applications that name argocd-lovely-plugin. See docs/migrating.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-lovely-plugin
  annotations: {slipway/env: LOVELY_*}
spec:
  generate: {command: [slipway, generate, -p, generator=lovely]}
---
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-lovely-plugin
  annotations: {slipway/env: LOVELY_*}
spec:
  version: v1.0
  generate: {command: [slipway, generate, -p, generator=lovely]}
