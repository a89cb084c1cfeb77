apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: slipway
spec:
  # The repo-server's labels depend on how Argo CD was installed. Only its pods have this port.
  selector: {}
  podMetricsEndpoints:
    - port: slipway-metrics
---
# Argo CD's own policy admits only the repo-server's ports. If you have no such policy,
# leave this one out: alone, it would shut every other port. Under the operator, the
# label starts with the name of your ArgoCD resource.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: slipway-metrics
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: argocd-repo-server}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {}}]
      ports: [{port: 8085}]
