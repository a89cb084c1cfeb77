replicas: 1
image:
  repository: registry.example/web
  tag: 1.4.2
