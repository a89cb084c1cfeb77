# One template for several kinds of app, as slipway detects each one's generator.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: examples
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements:
          - {name: chart, path: helm}
          - {name: overlay, path: kustomize/prod}
          - {name: tenants, path: jsonnet}
  template:
    metadata:
      name: "example-{{ .name }}"
    spec:
      project: default
      destination: {server: https://kubernetes.default.svc, namespace: "example-{{ .name }}"}
      syncPolicy:
        syncOptions: [CreateNamespace=true]
      source:
        repoURL: https://git.example/platform/slipway.git
        path: "testdata/examples/{{ .path }}"
        plugin:
          name: slipway
