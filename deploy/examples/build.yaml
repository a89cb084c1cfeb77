# Runs configure and make. The sidecar's SLIPWAY_ALLOW_BUILD must match repoURL.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-build
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-build}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/autotools/apps/web
    plugin:
      name: slipway
      parameters:
        - name: build.configureArgs
          array: [--with-domain=store.example]
