images:
  - web=registry.example/web:2.1
