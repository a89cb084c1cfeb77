# A helmfile is a build, so the repository must be in SLIPWAY_ALLOW_BUILD.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-helmfile
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-helmfile}
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/helmfile
    plugin:
      name: slipway
      parameters:
        - name: helmfile.environment
          string: prod
  syncPolicy:
    syncOptions: [CreateNamespace=true]
