# For Applications that name argocd-lovely-plugin, which ships Helm 3. See docs/migrating.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-lovely-plugin
  annotations:
    slipway/env: LOVELY_* ARGOCD_ENV_LOVELY_* PARAM_LOVELY_*
    # Its images answer to these: the image's name, or the plugin's with the release.
    slipway/aliases: >-
      lovely lovely-ytt argocd-lovely-plugin-v1.0
      argocd-lovely-plugin-0.18.0 argocd-lovely-plugin-0.19.0 argocd-lovely-plugin-0.19.1
      argocd-lovely-plugin-0.19.2 argocd-lovely-plugin-0.19.3 argocd-lovely-plugin-0.19.4
      argocd-lovely-plugin-0.19.5 argocd-lovely-plugin-0.19.6 argocd-lovely-plugin-0.19.7
      argocd-lovely-plugin-0.19.8 argocd-lovely-plugin-0.20.0 argocd-lovely-plugin-0.20.1
      argocd-lovely-plugin-0.21.0 argocd-lovely-plugin-0.21.1 argocd-lovely-plugin-0.22.0
      argocd-lovely-plugin-0.22.1 argocd-lovely-plugin-0.23.0 argocd-lovely-plugin-0.23.1
      argocd-lovely-plugin-1.0.0 argocd-lovely-plugin-1.0.1 argocd-lovely-plugin-1.0.2
      argocd-lovely-plugin-1.0.3 argocd-lovely-plugin-1.1.0 argocd-lovely-plugin-1.1.1
      argocd-lovely-plugin-1.2.0 argocd-lovely-plugin-1.2.1 argocd-lovely-plugin-1.2.2
      argocd-lovely-plugin-v1.2.3 argocd-lovely-plugin-1.2.4 argocd-lovely-plugin-1.2.5
spec:
  generate: {command: [slipway, generate, -p, generator=lovely, -p, helm.version=v3]}
