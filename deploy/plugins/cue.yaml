# Add the cue program to the image. The package, or its EXPRESSION in plugin.env,
# must give one object or a List.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: cue
spec:
  generate:
    command: [sh, -c, 'cue export . --out yaml ${ARGOCD_ENV_EXPRESSION:+"--expression=$ARGOCD_ENV_EXPRESSION"}']
