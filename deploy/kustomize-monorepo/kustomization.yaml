# Has slipway read each commit from its own mirror, so that the repo-server packs no repository.
# List it after ../kustomize. See docs/monorepo.md.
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
      data:
        # These patterns leave only .git/HEAD, for every plugin in the pod.
        reposerver.plugin.tar.exclusions: "[^.]*;.[^g]*;.g[^i]*;.gi[^t]*;.git?*;.git/[^H]*;.g;.gi"
        # A narrowed request would have no .git/HEAD.
        reposerver.plugin.use.manifest.generate.paths: "false"
