package schema

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
)

// checkVolumes returns the names that a container may mount.
func checkVolumes(c checker, volumes []corev1.Volume, claims []string) seen[string] {
	names := seen[string]{}
	for i := range volumes {
		at, v := c.item("volumes", i), &volumes[i]
		if slices.Contains(claims, v.Name) {
			continue // The StatefulSet's claim replaces this volume.
		}
		at.requireFormat("name", v.Name, validation.IsDNS1123Label)
		names.unique(at, "name", v.Name)
		checkVolumeSource(at, &v.VolumeSource)
	}
	for _, name := range claims {
		names[name] = true
	}
	return names
}

func checkVolumeSource(c checker, v *corev1.VolumeSource) {
	c.refuse(countSet(*v) > 1, "", "must have only one type of volume")
	if v.ConfigMap != nil {
		c.require(v.ConfigMap.Name != "", "configMap.name")
		checkFiles(c.at("configMap"), v.ConfigMap.DefaultMode, v.ConfigMap.Items)
	}
	if v.Secret != nil {
		c.require(v.Secret.SecretName != "", "secret.secretName")
		checkFiles(c.at("secret"), v.Secret.DefaultMode, v.Secret.Items)
	}
	if v.Projected != nil {
		checkFiles(c.at("projected"), v.Projected.DefaultMode, nil)
	}
	if v.PersistentVolumeClaim != nil {
		c.require(v.PersistentVolumeClaim.ClaimName != "", "persistentVolumeClaim.claimName")
	}
	if v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil {
		c.refuse(v.EmptyDir.SizeLimit.Sign() < 0, "emptyDir.sizeLimit", "must not be negative")
	}
	if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
		checkClaim(c.at("ephemeral.volumeClaimTemplate.spec"), &v.Ephemeral.VolumeClaimTemplate.Spec)
	}
	checkHostPath(c.at("hostPath"), v.HostPath)
}

func checkHostPath(c checker, v *corev1.HostPathVolumeSource) {
	if v != nil {
		c.require(v.Path != "", "path")
		kind := ptr.Deref(v.Type, "")
		oneOf(c, "type", kind, "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice")
	}
}

func checkFiles(c checker, defaultMode *int32, items []corev1.KeyToPath) {
	checkMode := func(c checker, name string, mode *int32) {
		c.refuse(mode != nil && (*mode < 0 || *mode > 0o777), name, "must be from 0 to 0777 in octal, which is 511 in decimal")
	}
	checkMode(c, "defaultMode", defaultMode)
	for i, item := range items {
		at := c.item("items", i)
		at.require(item.Key != "", "key")
		at.requireFormat("path", item.Path, isInnerPath)
		checkMode(at, "mode", item.Mode)
	}
}

func isInnerPath(path string) []string {
	if strings.HasPrefix(path, "/") || slices.Contains(strings.Split(path, "/"), "..") {
		return []string{`must be a relative path with no ".."`}
	}
	return nil
}

func checkMounts(c checker, container *corev1.Container, volumes seen[string]) {
	paths := seen[string]{}
	for i, mount := range container.VolumeMounts {
		at := c.item("volumeMounts", i)
		at.refuseIfWhole(!volumes[mount.Name], "name", "names no volume")
		at.require(mount.MountPath != "", "mountPath")
		paths.unique(at, "mountPath", mount.MountPath)
		at.format("subPath", mount.SubPath, isInnerPath)
		at.format("subPathExpr", mount.SubPathExpr, isInnerPath)
		at.refuse(mount.SubPath != "" && mount.SubPathExpr != "", "subPathExpr", "is not allowed together with subPath")
		propagation := ptr.Deref(mount.MountPropagation, "")
		oneOf(at, "mountPropagation", propagation, "None", "HostToContainer", "Bidirectional")
		if propagation == corev1.MountPropagationBidirectional {
			privileged := container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false)
			at.refuseIfWhole(!privileged, "mountPropagation", "may be Bidirectional only in a privileged container")
		}
	}
}

func checkClaim(c checker, claim *corev1.PersistentVolumeClaimSpec) {
	checkAccess(c, claim.AccessModes, claim.VolumeMode)
	checkStorage(c.at("resources.requests"), claim.Resources.Requests)
	checkSelector(c, "selector", claim.Selector)
	c.format("storageClassName", ptr.Deref(claim.StorageClassName, ""), validation.IsDNS1123Subdomain)
}

func checkAccess(c checker, modes []corev1.PersistentVolumeAccessMode, volumeMode *corev1.PersistentVolumeMode) {
	c.require(len(modes) > 0, "accessModes")
	for i, mode := range modes {
		requireOneOf(c.item("accessModes", i), "", mode, "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
	}
	hasOther := slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool { return mode != corev1.ReadWriteOncePod })
	c.refuse(hasOther && slices.Contains(modes, corev1.ReadWriteOncePod), "accessModes", "must have no other mode beside ReadWriteOncePod")
	oneOf(c, "volumeMode", ptr.Deref(volumeMode, ""), "Filesystem", "Block")
}

func checkStorage(c checker, list corev1.ResourceList) {
	size, given := list[corev1.ResourceStorage]
	c.require(given, "storage")
	c.refuse(given && size.Sign() <= 0, "storage", "must be above zero")
}

func checkPersistentVolume(c checker, v *corev1.PersistentVolumeSpec) {
	checkAccess(c, v.AccessModes, v.VolumeMode)
	checkStorage(c.at("capacity"), v.Capacity)
	oneOf(c, "persistentVolumeReclaimPolicy", v.PersistentVolumeReclaimPolicy, "Retain", "Delete", "Recycle")
	c.format("storageClassName", v.StorageClassName, validation.IsDNS1123Subdomain)
	c.exactlyOne(countSet(v.PersistentVolumeSource), "csi, nfs, local and the other types of volume")
	checkHostPath(c.at("hostPath"), v.HostPath)
	if v.Local != nil {
		c.requireFor(v.NodeAffinity != nil, "nodeAffinity", "for a local volume")
	}
	if v.NodeAffinity != nil {
		checkNodeSelector(c.at("nodeAffinity.required"), v.NodeAffinity.Required)
	}
	if v.CSI != nil {
		c.require(v.CSI.Driver != "", "csi.driver")
		c.require(v.CSI.VolumeHandle != "", "csi.volumeHandle")
	}
}

func checkStorageClass(c checker, class *storagev1.StorageClass) {
	c.require(class.Provisioner != "", "provisioner")
	oneOf(c, "reclaimPolicy", ptr.Deref(class.ReclaimPolicy, ""), "Delete", "Retain")
	oneOf(c, "volumeBindingMode", ptr.Deref(class.VolumeBindingMode, ""), "Immediate", "WaitForFirstConsumer")
}
