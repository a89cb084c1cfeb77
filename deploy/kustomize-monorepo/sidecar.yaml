apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
          env:
            - {name: ARGOCD_ASK_PASS_SOCK, value: /home/argocd/cmp-server/askpass/askpass.sock}
          volumeMounts:
            - {name: slipway-askpass, mountPath: /home/argocd/cmp-server/askpass}
        - name: slipway
          # The arguments follow the image's "slipway serve". To use an app's login, the sidecar must run as the repo-server's user.
          args: [--provide-git-creds]
          env:
            - {name: SLIPWAY_MIRROR_SIZE, value: 2Gi}
            - name: ARGOCD_GIT_MODULES_ENABLED
              valueFrom: {configMapKeyRef: {name: argocd-cmd-params-cm, key: reposerver.enable.git.submodule, optional: true}}
          resources:
            # This is 256Mi more than in ../kustomize, for Git's processes.
            limits: {memory: 4224Mi}
          volumeMounts:
            # Builds cannot read this path, and cannot change the socket's mode on a read-only mount.
            - {name: slipway-askpass, mountPath: /home/argocd/cmp-server/askpass, readOnly: true}
      volumes:
        - {name: slipway-askpass, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
