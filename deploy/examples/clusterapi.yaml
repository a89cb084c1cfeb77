# An EKS cluster from a template. Syncing it on a management cluster creates one.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: example-clusterapi
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: example-clusterapi}
  syncPolicy:
    syncOptions: [CreateNamespace=true]
  source:
    repoURL: https://git.example/platform/slipway.git
    path: testdata/examples/clusterapi
    plugin:
      name: slipway
      parameters:
        - name: clusterapi.variables.WORKER_MACHINE_COUNT
          string: "3"
