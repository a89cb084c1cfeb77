# Shares slipway's cache through Argo CD's Redis. List it after ../kustomize.
# With high availability, use ../kustomize-redis-ha instead. See docs/scaling.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
