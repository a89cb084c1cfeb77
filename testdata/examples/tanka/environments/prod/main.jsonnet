local shop = import 'shop/shop.libsonnet';
local tk = import 'tk';

shop(tier=tk.env.metadata.labels.tier)
