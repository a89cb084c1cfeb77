generator: clusterapi
clusterapi:
  flavor: eks
  variablesFile: clusterctl.yaml
  protect: true
