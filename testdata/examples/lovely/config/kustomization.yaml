configMapGenerator:
  - name: shop
    literals: [currency=EUR]
