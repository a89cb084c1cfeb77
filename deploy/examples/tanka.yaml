# A Tanka project, whose environment is named in TK_ENV.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-tanka
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: shop}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/tanka
    plugin:
      name: slipway
      env:
        - {name: TK_ENV, value: prod}
      parameters:
        - name: generator
          string: tanka
