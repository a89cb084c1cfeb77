patches:
  - path: memory.yaml
  - target: {kind: CronJob, labelSelector: tier=batch}
    patch: |
      - {op: replace, path: /spec/schedule, value: 0 4 * * *}
