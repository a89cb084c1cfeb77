# Configuration for Argo CD's stock plugin server, argocd-cmp-server.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: slipway
spec:
  # There is no version, so that Applications can name plain "slipway", and no
  # discovery, which would send the repository twice for every render.
  init:
    command: [slipway, init]
  generate:
    command: [slipway, generate]
  parameters:
    dynamic:
      command: [slipway, parameters]
  preserveFileMode: true
