apiVersion: v1
kind: ConfigMap
metadata:
  name: reports
data:
  schedule: daily
