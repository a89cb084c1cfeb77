local tenant = import 'tenant.libsonnet';

function(tier='free') {
  [name]: tenant(name, tier)
  for name in ['north', 'south']
}
