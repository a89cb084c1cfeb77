package schema

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
)

// compareClaims takes the claim to be bound, and its class to allow a volume to grow.
func (c *changes) compareClaims(was, is *corev1.PersistentVolumeClaimSpec) {
	compare(c, "spec.accessModes", was.AccessModes, is.AccessModes)
	compare(c, "spec.selector", was.Selector, is.Selector)
	compareOr(c, "spec.volumeMode", was.VolumeMode, is.VolumeMode, corev1.PersistentVolumeFilesystem)
	compare(c, "spec.resources.limits", was.Resources.Limits, is.Resources.Limits)
	if size, given := is.Resources.Requests[corev1.ResourceStorage]; given {
		c.addIf(size.Cmp(*was.Resources.Requests.Storage()) < 0, "spec.resources.requests.storage")
	}
	if was.StorageClassName != nil {
		compare(c, "spec.storageClassName", was.StorageClassName, is.StorageClassName)
	}
	if was.VolumeName != "" {
		compare(c, "spec.volumeName", was.VolumeName, is.VolumeName)
	}
	// The API server copies each of these two fields to the other, so removing one of them changes nothing.
	if is.DataSource != nil {
		compare(c, "spec.dataSource", sourceOf(was), sourceOf(is))
	} else if is.DataSourceRef != nil {
		compare(c, "spec.dataSourceRef", sourceOf(was), sourceOf(is))
	}
}

// sourceOf returns the group, kind and name of what a claim's volume is filled from.
func sourceOf(claim *corev1.PersistentVolumeClaimSpec) (source [3]string) {
	if s := claim.DataSource; s != nil {
		return [3]string{ptr.Deref(s.APIGroup, ""), s.Kind, s.Name}
	}
	if s := claim.DataSourceRef; s != nil {
		return [3]string{ptr.Deref(s.APIGroup, ""), s.Kind, s.Name}
	}
	return source
}

func (c *changes) compareVolumes(was, is *corev1.PersistentVolumeSpec) {
	for _, v := range []*corev1.PersistentVolumeSpec{was, is} {
		if v.HostPath != nil {
			setPointer(&v.HostPath.Type, corev1.HostPathUnset)
		}
		if v.ISCSI != nil {
			setValue(&v.ISCSI.ISCSIInterface, "default")
		}
	}
	if was.CSI != nil && is.CSI != nil && was.CSI.ControllerExpandSecretRef == nil {
		is.CSI.ControllerExpandSecretRef = nil // It may be added.
	}
	compareFields(c, "spec", was.PersistentVolumeSource, is.PersistentVolumeSource)
	compareOr(c, "spec.volumeMode", was.VolumeMode, is.VolumeMode, corev1.PersistentVolumeFilesystem)
	if was.NodeAffinity != nil {
		compare(c, "spec.nodeAffinity", was.NodeAffinity, is.NodeAffinity)
	}
}

func (c *changes) compareStorageClasses(was, is *storagev1.StorageClass) {
	compare(c, "provisioner", was.Provisioner, is.Provisioner)
	compare(c, "parameters", was.Parameters, is.Parameters)
	compareOr(c, "reclaimPolicy", was.ReclaimPolicy, is.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
	compareOr(c, "volumeBindingMode", was.VolumeBindingMode, is.VolumeBindingMode, storagev1.VolumeBindingImmediate)
}

func (c *changes) compareDrivers(was, is *storagev1.CSIDriverSpec) {
	for _, driver := range []*storagev1.CSIDriverSpec{was, is} {
		if len(driver.VolumeLifecycleModes) == 0 {
			driver.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	}
	compareOr(c, "spec.attachRequired", was.AttachRequired, is.AttachRequired, true)
	compare(c, "spec.volumeLifecycleModes", was.VolumeLifecycleModes, is.VolumeLifecycleModes)
}
