# Add the argocd-vault-plugin program to the image, and its variables to the sidecar.
# Kubernetes authentication also needs the pod's service account token mounted.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-vault-plugin
  annotations:
    slipway/network: "true"
    slipway/env: AVP_* VAULT_* AWS_* AZURE_* GOOGLE_* KUBERNETES_SERVICE_*
    slipway/read: /var/run/secrets/kubernetes.io/serviceaccount
spec:
  generate:
    command: [argocd-vault-plugin, generate, .]
---
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-vault-plugin-helm
  annotations:
    slipway/network: "true"
    slipway/env: AVP_* VAULT_* AWS_* AZURE_* GOOGLE_* KUBERNETES_SERVICE_*
    slipway/read: /var/run/secrets/kubernetes.io/serviceaccount
spec:
  generate:
    command:
      - bash
      - -c
      - |
        set -euf -o pipefail
        helm template "$ARGOCD_APP_NAME" . --namespace "$ARGOCD_APP_NAMESPACE" --include-crds \
          --values <(printf '%s\n' "${ARGOCD_ENV_HELM_VALUES:-}") ${ARGOCD_ENV_HELM_ARGS:-} | argocd-vault-plugin generate -
---
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-vault-plugin-kustomize
  annotations:
    slipway/network: "true"
    slipway/env: AVP_* VAULT_* AWS_* AZURE_* GOOGLE_* KUBERNETES_SERVICE_*
    slipway/read: /var/run/secrets/kubernetes.io/serviceaccount
spec:
  generate:
    command: [bash, -o, pipefail, -c, kustomize build . | argocd-vault-plugin generate -]
