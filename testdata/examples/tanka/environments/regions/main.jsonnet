local shop = import 'shop/shop.libsonnet';

{
  [region]: {
    apiVersion: 'tanka.dev/v1alpha1',
    kind: 'Environment',
    metadata: { name: 'shop/' + region },
    spec: { namespace: 'shop-' + region },
    data: shop(tier='silver'),
  }
  for region in ['east', 'west']
}
