# Sub-applications, with one of argocd-lovely-plugin's settings.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-lovely
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-lovely}
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/lovely
    plugin:
      name: slipway
      parameters:
        - name: lovely_kustomize_merge
          string: "namePrefix: eu-"
  syncPolicy:
    syncOptions: [CreateNamespace=true]
