# A Pod needs its service account, and a claim can grow only if its class allows that.
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: example.org/disk, allowVolumeExpansion: true}
