resources:
  - ../base
namePrefix: prod-
replicas:
  - {name: web, count: 3}
