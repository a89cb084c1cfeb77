apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: tenants
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: tenants}
  source:
    repoURL: https://git.example/platform/shop.git
    path: testdata/examples/jsonnet
    plugin: {name: slipway}
