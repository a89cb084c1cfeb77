apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-facts, namespace: flux-system}
data: {region: eu-north-1}
