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
          env:
            - {name: SLIPWAY_SEED_FILE, value: /app/config/slipway-seed/seed}
          volumeMounts:
            - {name: slipway-seed, mountPath: /app/config/slipway-seed, readOnly: true}
      volumes:
        - {name: slipway-seed, secret: {secretName: slipway-seed}}
