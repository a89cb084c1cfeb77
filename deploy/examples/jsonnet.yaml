# A Jsonnet program, with a top-level argument.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-jsonnet
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-jsonnet}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/jsonnet
    plugin:
      name: slipway
      parameters:
        - name: jsonnet.tlas
          map: {tier: free}
