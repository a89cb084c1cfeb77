apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      automountServiceAccountToken: false
      containers:
        # Naming it keeps it first, and so kubectl's default.
        - name: argocd-repo-server
        - name: slipway
          image: registry.example/slipway:dev
          env:
            # Patterns for the repositories that may run builds, such as https://git.example/platform/*.
            - {name: SLIPWAY_ALLOW_BUILD, value: ""}
            # The container's limit must hold each worker, its build, and the server.
            - {name: SLIPWAY_WORKERS, value: "2"}
            - {name: SLIPWAY_MEMORY_LIMIT, value: 512Mi}
            - {name: SLIPWAY_ARCHIVE_MEMORY, value: 128Mi}
          resources:
            requests: {cpu: 100m, memory: 400Mi}
            limits: {memory: 3968Mi}
          readinessProbe:
            exec: {command: [slipway, health]}
            periodSeconds: 10
            timeoutSeconds: 6
          livenessProbe:
            exec: {command: [slipway, health]}
            periodSeconds: 30
            timeoutSeconds: 6
          # There is no runAsUser: the image's is 999, and OpenShift assigns its own.
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: slipway-tmp, mountPath: /tmp}
            - {name: ssh-known-hosts, mountPath: /app/config/ssh, readOnly: true}
            - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
      volumes:
        - {name: slipway-tmp, emptyDir: {}}
