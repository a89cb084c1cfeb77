package kustomize

import (
	"errors"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

const transformationsAnnotation = "alpha.config.kubernetes.io/transformations"

// fixBuildMetadata makes what buildMetadata adds read as the kustomize program's.
// The library takes our version for its own, and records our files in memory.
func (f *fileSystem) fixBuildMetadata(r *resource.Resource) error {
	var errs []error
	if slices.Contains(f.buildMetadata, types.ManagedByLabelOption) {
		errs = append(errs, r.PipeE(kyaml.SetLabel(konfig.ManagedbyLabelKey, "kustomize-"+Version)))
	}
	if slices.Contains(f.buildMetadata, types.OriginAnnotations) {
		errs = append(errs, f.fixOrigin(r))
	}
	if slices.Contains(f.buildMetadata, types.TransformerAnnotations) {
		errs = append(errs, f.fixTransformations(r))
	}
	return errors.Join(errs...)
}

func (f *fileSystem) fixOrigin(r *resource.Resource) error {
	origin, err := r.GetOrigin()
	if origin == nil || err != nil {
		return err
	}
	return r.SetOrigin(f.realOrigin(*origin))
}

func (f *fileSystem) fixTransformations(r *resource.Resource) error {
	recorded, err := r.GetTransformations()
	if recorded == nil || err != nil {
		return err
	}
	var fixed resource.Transformations
	for _, origin := range recorded {
		if !virtualName.MatchString(path.Base(path.Dir(origin.ConfiguredIn))) {
			fixed = append(fixed, f.realOrigin(*origin))
		}
	}
	if len(fixed) == 0 {
		return r.ClearTransformations()
	}
	text, err := fixed.String()
	if err != nil {
		return err
	}
	annotations := r.GetAnnotations()
	annotations[transformationsAnnotation] = text
	return r.SetAnnotations(annotations)
}

// realOrigin replaces files in memory by what they stand for, and the mount of
// a remote base by its repository.
func (f *fileSystem) realOrigin(o resource.Origin) *resource.Origin {
	file := &o.Path
	if o.Path == "" {
		file = &o.ConfiguredIn
	}
	if of, ok := f.standIns[path.Base(*file)]; ok {
		if of.origin.Repo != "" || strings.Contains(of.origin.Path, ":/") {
			return &of.origin
		}
		dir := (*file)[:virtualName.FindStringIndex(*file)[0]]
		if of.origin.ConfiguredIn != "" {
			o, file = of.origin, &o.ConfiguredIn
		}
		*file = path.Join(dir, of.origin.Path, of.origin.ConfiguredIn)
	}
	for _, v := range f.volumes[1:] {
		if _, within, ok := strings.Cut(*file, path.Base(v.mount)+"/"); ok {
			*file, o.Repo, o.Ref = within, v.origin.Repo, v.origin.Ref
		}
	}
	return &o
}

// source names the file that an object came from, if Kustomize has recorded it.
func (f *fileSystem) source(r *resource.Resource) string {
	origin, _ := r.GetOrigin()
	if origin == nil {
		return f.top
	}
	file := origin.Path + origin.ConfiguredIn // Only one is set.
	if of, ok := f.standIns[path.Base(file)]; ok {
		return of.source
	}
	for _, v := range f.volumes[1:] {
		if _, within, ok := strings.Cut(file, path.Base(v.mount)+"/"); ok {
			return v.label + within
		}
	}
	if path.Base(file) == chartOutputFile {
		return f.top
	}
	return path.Join(f.in.Dir, file)
}
