# Adds slipway to Argo CD's own manifests. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
  - target: {kind: ConfigMap, name: argocd-cmd-params-cm}
    patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: argocd-cmd-params-cm}
      data: {reposerver.plugin.tar.exclusions: .git}
