# A chart in the repository, with one value changed.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-helm
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-helm}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/helm
    plugin:
      name: slipway
      parameters:
        - name: helm.parameters
          map: {replicas: "2"}
