# Serves slipway's metrics, and has the Prometheus Operator and Grafana use them.
# List it after ../kustomize. See docs/scaling.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scrape.yaml
  - alerts.yaml
configMapGenerator:
  - name: slipway-dashboard
    files: [dashboard.json]
    options: {labels: {grafana_dashboard: "1"}, disableNameSuffixHash: true}
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: argocd-repo-server}
      spec:
        template:
          spec:
            containers:
              - name: argocd-repo-server
              - name: slipway
                command: [slipway, serve, "--metrics-address=:8085"]
                ports: [{name: slipway-metrics, containerPort: 8085}]
