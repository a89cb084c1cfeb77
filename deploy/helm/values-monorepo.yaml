# Use it in place of values.yaml, to have slipway read each commit from its own mirror. See docs/monorepo.md.
configs:
  params:
    # These patterns leave only .git/HEAD, for every plugin in the pod.
    reposerver.plugin.tar.exclusions: "[^.]*;.[^g]*;.g[^i]*;.gi[^t]*;.git?*;.git/[^H]*;.g;.gi"
    # A narrowed request would have no .git/HEAD.
    reposerver.plugin.use.manifest.generate.paths: "false"
repoServer:
  automountServiceAccountToken: false
  env:
    - {name: ARGOCD_ASK_PASS_SOCK, value: /home/argocd/cmp-server/askpass/askpass.sock}
  volumeMounts:
    - {name: slipway-askpass, mountPath: /home/argocd/cmp-server/askpass}
  extraContainers:
    - name: slipway
      image: registry.example/slipway:dev
      # The arguments follow the image's "slipway serve". To use an app's login, the sidecar must run as the repo-server's user.
      args: [--provide-git-creds]
      env:
        # Patterns for the repositories that may run builds, such as https://git.example/platform/*.
        - {name: SLIPWAY_ALLOW_BUILD, value: ""}
        # The container's limit must hold each worker, its build, and the server.
        - {name: SLIPWAY_WORKERS, value: "2"}
        - {name: SLIPWAY_MEMORY_LIMIT, value: 512Mi}
        - {name: SLIPWAY_ARCHIVE_MEMORY, value: 128Mi}
        - {name: SLIPWAY_MIRROR_SIZE, value: 2Gi}
        - name: ARGOCD_GIT_MODULES_ENABLED
          valueFrom: {configMapKeyRef: {name: argocd-cmd-params-cm, key: reposerver.enable.git.submodule, optional: true}}
      resources:
        requests: {cpu: 100m, memory: 400Mi}
        # This includes 256Mi for Git's processes.
        limits: {memory: 4224Mi}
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
        # Builds cannot read this path, and cannot change the socket's mode on a read-only mount.
        - {name: slipway-askpass, mountPath: /home/argocd/cmp-server/askpass, readOnly: true}
  volumes:
    - {name: slipway-tmp, emptyDir: {}}
    - {name: slipway-askpass, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
