apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
        - name: slipway
          command: [/var/run/argocd/argocd-cmp-server]
          # These probes ask nothing of the stock server's version.
          readinessProbe:
            exec: {command: [test, -S, /home/argocd/cmp-server/plugins/slipway.sock]}
          livenessProbe:
            exec: {command: [test, -S, /home/argocd/cmp-server/plugins/slipway.sock]}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd, readOnly: true}
