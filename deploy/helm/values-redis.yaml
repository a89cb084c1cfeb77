# Use it in place of values.yaml, to share slipway's cache through Argo CD's Redis. See docs/scaling.md.
configs:
  params:
    reposerver.plugin.tar.exclusions: .git
repoServer:
  automountServiceAccountToken: false
  extraContainers:
    - name: slipway
      image: registry.example/slipway:dev
      env:
        # Patterns for the repositories that may run builds, such as https://git.example/platform/*.
        - {name: SLIPWAY_ALLOW_BUILD, value: ""}
        # The container's limit must hold each worker, its build, and the server.
        - {name: SLIPWAY_WORKERS, value: "2"}
        - {name: SLIPWAY_MEMORY_LIMIT, value: 512Mi}
        - {name: SLIPWAY_ARCHIVE_MEMORY, value: 128Mi}
        - {name: REDIS_SERVER, valueFrom: {configMapKeyRef: {name: argocd-cmd-params-cm, key: redis.server}}}
        # For a Redis that wants TLS, write rediss://.
        - {name: SLIPWAY_REDIS_URL, value: "redis://$(REDIS_SERVER)"}
        # The chart expands these templates. An externalRedis has other keys, and any Redis may have no login.
        - name: SLIPWAY_REDIS_USERNAME
          valueFrom:
            secretKeyRef:
              name: &secret '{{ and .Values.externalRedis.host .Values.externalRedis.existingSecret | default "argocd-redis" }}'
              key: redis-username
              optional: true
        - name: SLIPWAY_REDIS_PASSWORD
          valueFrom:
            secretKeyRef:
              name: *secret
              key: '{{ empty .Values.externalRedis.host | ternary "auth" "redis-password" }}'
              optional: true
        - {name: SLIPWAY_CACHE_KEY_FILE, value: /app/config/slipway-cache/key}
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
        - {name: slipway-cache-key, mountPath: /app/config/slipway-cache, readOnly: true}
  volumes:
    - {name: slipway-tmp, emptyDir: {}}
    - {name: slipway-cache-key, secret: {secretName: slipway-cache-key}}
