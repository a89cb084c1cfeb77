# Plain manifests. The slipway.yaml beside them turns recursion on.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-directory
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-directory}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/directory
    plugin:
      name: slipway
