apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: slipway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: argocd-repo-server}
  podMetricsEndpoints:
    - port: slipway-metrics
---
# Argo CD's own policy admits only the repo-server's ports. If you have no such policy,
# leave this one out: alone, it would shut every other port.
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
