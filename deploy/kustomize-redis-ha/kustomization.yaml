# Shares slipway's cache through the Redis of Argo CD's manifests for high availability.
# List it after ../kustomize. See docs/scaling.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../kustomize-redis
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
                env:
                  - name: SLIPWAY_REDIS_URL
                    value: redis://argocd-redis-ha-announce-0:26379?master_name=argocd&addr=argocd-redis-ha-announce-1:26379&addr=argocd-redis-ha-announce-2:26379
  # Argo CD's own policy lets only HAProxy reach the sentinels and the master.
  - target: {kind: NetworkPolicy, name: argocd-redis-ha-server-network-policy}
    patch: |
      - op: add
        path: /spec/ingress/-
        value:
          from: [{podSelector: {matchLabels: {app.kubernetes.io/name: argocd-repo-server}}}]
          ports: [{port: 6379, protocol: TCP}, {port: 26379, protocol: TCP}]
