# Gives slipway the seed for helm.stable. List it after ../kustomize. See docs/stable.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
