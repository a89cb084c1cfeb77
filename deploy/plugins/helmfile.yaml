# For the Applications of argo-cd-helmfile. The flags give what that plugin does: Helm 3,
# one namespace for all releases, and a helmfile.yaml that is a template. See docs/migrating.md.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helmfile
  annotations:
    slipway/env: HELMFILE_* HELM_TEMPLATE_OPTIONS ARGOCD_ENV_HELMFILE_* ARGOCD_ENV_HELM_TEMPLATE_OPTIONS
spec:
  discover:
    find:
      command:
        - bash
        - -c
        - |
          given() { printenv "PARAM_$1" || printenv "ARGOCD_ENV_$1" || printenv "$1"; }
          forced=$(given HELMFILE_DISCOVERY_RESPONSE)
          if [[ -n $forced ]]; then
            [[ ! ${forced,,} =~ ^(true|yes|1)$ ]] || echo forced
          elif [[ $(given HELMFILE_GLOBAL_OPTIONS) == *-f* || $ARGOCD_APP_PARAMETERS == *'"helmfile.file"'* ]]; then
            echo named
          else
            given HELMFILE_HELMFILE
            ls -d helmfile.yaml helmfile.yaml.gotmpl helmfile.d 2>/dev/null
            grep -s '^helmfile:' slipway.yaml
          fi
          true
  generate:
    command:
      - slipway
      - generate
      - --param=generator=helmfile
      - --param=helm.version=v3
      - --param=helmfile.namespace=$ARGOCD_APP_NAMESPACE
      - --param=helmfile.skipDeps=true
      - --param=build.env=HELMFILE_RENDER_YAML=true
