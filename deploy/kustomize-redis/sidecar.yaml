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
            - {name: SLIPWAY_REDIS_URL, value: "redis://argocd-redis:6379"}
            - {name: SLIPWAY_REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: argocd-redis, key: auth}}}
            - {name: SLIPWAY_CACHE_KEY_FILE, value: /app/config/slipway-cache/key}
          volumeMounts:
            - {name: slipway-cache-key, mountPath: /app/config/slipway-cache, readOnly: true}
      volumes:
        - {name: slipway-cache-key, secret: {secretName: slipway-cache-key}}
