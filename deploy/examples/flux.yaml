# A cluster's directory of a Flux repository, as the workloads that Flux would apply.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-flux
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: flux-system}
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/flux/clusters/prod
    plugin:
      name: slipway
