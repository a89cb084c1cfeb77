function(tier) {
  settings: {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'shop' },
    data: { tier: tier },
  },
  cache: std.native('helmTemplate')('cache', './charts/cache', {
    calledFrom: std.thisFile,
    values: { port: 6380 },
  }),
}
