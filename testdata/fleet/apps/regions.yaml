apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: regions
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - list:
        elements:
          - {region: north, replicas: 2}
          - {region: south, replicas: 3}
  template:
    metadata:
      name: "web-{{ .region }}"
    spec:
      project: default
      destination: {name: "{{ .region }}", namespace: shop}
      source:
        repoURL: https://git.example/platform/shop.git
        path: testdata/examples/helm
        helm:
          parameters:
            - {name: replicas, value: "{{ .replicas }}"}
