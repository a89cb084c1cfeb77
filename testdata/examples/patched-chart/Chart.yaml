apiVersion: v2
name: patched
version: 1.0.0
dependencies:
  - name: web
    version: 1.x
    repository: file://../helm
