# Add the ytt program to the image. VALUE_name in plugin.env sets a data value.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: ytt
spec:
  generate:
    command: [ytt, --file, ., --data-values-env, ARGOCD_ENV_VALUE]
