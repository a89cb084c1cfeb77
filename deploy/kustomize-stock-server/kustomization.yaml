# Adds slipway under Argo CD's argocd-cmp-server. Use it in place of ../kustomize.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../kustomize
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    path: sidecar.yaml
