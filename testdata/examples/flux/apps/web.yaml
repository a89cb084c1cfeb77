apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./testdata/examples/flux/charts/web
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values:
    region: ${region}
