resources:
  - deployment.yaml
  - service.yaml
