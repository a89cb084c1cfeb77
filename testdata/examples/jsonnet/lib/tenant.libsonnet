function(name, tier) {
  settings: {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'tenant-%s' % name },
    data: { tier: tier },
  },
}
