# The chart beside this file is rendered first, and its output is patched.
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/priorityClassName
        value: critical
