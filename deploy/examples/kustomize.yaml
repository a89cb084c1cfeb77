# An overlay, with another image tag.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-kustomize
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-kustomize}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/kustomize/prod
    plugin:
      name: slipway
      parameters:
        - name: kustomize.images
          array: ["registry.example/web:1.5.0"]
