# For Applications that name argo-cd-helmfile's plugin, which puts all releases
# in the destination namespace. See docs/migrating.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helmfile
spec:
  generate: {command: [slipway, generate, -p, generator=helmfile, -p, helmfile.namespace=$ARGOCD_APP_NAMESPACE]}
