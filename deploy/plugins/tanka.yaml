# For the Applications of a plugin that runs `jb install`, `tk tool charts vendor` and
# `tk show environments/$TK_ENV` or `tk show $TK_ENV`. It needs none of those programs.
# If your plugin has another name, add that to the aliases. See docs/migrating.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: tanka
  annotations:
    slipway/aliases: tanka-v1.0 argocd-tanka-plugin argocd-tanka-plugin-1.0
spec:
  generate: {command: [slipway, generate, -p, generator=tanka, -p, helm.version=v3]}
---
# This takes the apps that set TK_ENV and name no plugin. It is a plugin of its own,
# because Argo CD also applies a discovery rule to the apps that name the rule's plugin.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: tanka-discovery
spec:
  discover:
    find:
      command: [sh, -c, 'echo "${ARGOCD_ENV_TK_ENV:+found}"']
  generate: {command: [slipway, generate, -p, generator=tanka, -p, helm.version=v3]}
