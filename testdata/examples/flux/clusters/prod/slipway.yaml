generator: flux
flux:
  objects: [cluster-only.yaml]
