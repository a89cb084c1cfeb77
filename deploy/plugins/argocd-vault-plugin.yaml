# Add the argocd-vault-plugin program to the image, and its variables to the sidecar.
# Kubernetes authentication also needs the pod's service account token mounted.
#
# As with that project's own sidecars, an app that names no plugin is taken if it holds a
# chart, a kustomization or a placeholder. Without the program, only one with a placeholder
# is taken, and fails. A dry run with --secrets placeholder needs no program, and takes the
# apps that a sidecar with the program would take.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-vault-plugin
  annotations:
    slipway/network: "true"
    slipway/env: >-
      AVP_* VAULT_* AWS_* AZURE_* GOOGLE_* SOPS_* OP_CONNECT_* K8S_SECRET_* KUBERNETES_SERVICE_*
      ARGOCD_ENV_AVP_* ARGOCD_ENV_VAULT_* ARGOCD_ENV_AWS_* ARGOCD_ENV_AZURE_* ARGOCD_ENV_GOOGLE_*
      ARGOCD_ENV_SOPS_* ARGOCD_ENV_OP_CONNECT_* ARGOCD_ENV_K8S_SECRET_* ARGOCD_ENV_HELM_ARGS ARGOCD_ENV_HELM_VALUES
      HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR
    slipway/read: >-
      /var/run/secrets/kubernetes.io/serviceaccount $AVP_K8S_TOKEN_PATH $AVP_KEEPER_CONFIG_PATH
      $VAULT_CACERT $VAULT_CAPATH $VAULT_CLIENT_CERT $VAULT_CLIENT_KEY
      $AWS_WEB_IDENTITY_TOKEN_FILE $AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE $AWS_SHARED_CREDENTIALS_FILE $AWS_CONFIG_FILE $AWS_CA_BUNDLE
      $AZURE_FEDERATED_TOKEN_FILE $AZURE_CLIENT_CERTIFICATE_PATH $GOOGLE_APPLICATION_CREDENTIALS
      $SOPS_AGE_KEY_FILE $SSL_CERT_FILE $SSL_CERT_DIR
data:
  plain.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: argocd-vault-plugin
    spec:
      discover:
        find:
          command:
            - sh
            - -c
            - |
              grep -rlE --include='*.yaml' --include='*.yml' --include='*.json' '<path|avp[.]kubernetes[.]io' . || true
      generate:
        command: [argocd-vault-plugin, generate, .]
  helm.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: argocd-vault-plugin-helm
    spec:
      discover:
        find:
          command:
            - sh
            - -c
            - |
              command -v argocd-vault-plugin >/dev/null || grep -rqE '<path:|avp[.]kubernetes[.]io' . ||
                printenv ARGOCD_ENV_HELM_VALUES ARGOCD_ENV_HELM_ARGS | grep -qE '<path:|avp[.]kubernetes[.]io' || exit 0
              find . -name Chart.yaml -o -name values.yaml
      generate:
        command:
          - bash
          - -c
          - |
            set -euf -o pipefail
            # slipway's helm is Helm 3 here, as in those sidecars, and gets dependencies that are not vendored.
            SLIPWAY_HELM_VERSION=v3 "$SLIPWAY_TOOLS/helm" template "$ARGOCD_APP_NAME" . --namespace "$ARGOCD_APP_NAMESPACE" \
              --values <(printf '%s\n' "${ARGOCD_ENV_HELM_VALUES:-}") ${ARGOCD_ENV_HELM_ARGS:-} | argocd-vault-plugin generate -
  kustomize.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: argocd-vault-plugin-kustomize
    spec:
      discover:
        find:
          command:
            - sh
            - -c
            - |
              command -v argocd-vault-plugin >/dev/null || grep -rqE '<path:|avp[.]kubernetes[.]io' . || exit 0
              find . -name kustomization.yaml -o -name kustomization.yml -o -name Kustomization
      generate:
        command: [bash, -o, pipefail, -c, kustomize build . | argocd-vault-plugin generate -]
