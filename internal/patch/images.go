package patch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/fetch"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/slipway/slipway/internal/manifest"
)

// volumeLists are where Kustomize looks for image volumes.
var volumeLists = [][]string{
	{"spec", "volumes"}, {"spec", "template", "spec", "volumes"}, {"spec", "jobTemplate", "spec", "template", "spec", "volumes"},
}

// VisitImages replaces each image with what visit returns for it, in place and
// in no fixed order within an object. It finds those that Kustomize finds: in
// containers and initContainers at any depth, and in image volumes.
func VisitImages(objects []manifest.Object, visit func(o manifest.Object, image string) string) {
	for _, o := range objects {
		if o.Kind() == "CustomResourceDefinition" {
			continue
		}
		set := func(holder manifest.Value, key string) {
			fields, _ := holder.(manifest.Map)
			if image, _ := fields[key].(string); image != "" {
				fields[key] = visit(o, image)
			}
		}
		eachContainer(o.Data, func(container manifest.Value) { set(container, "image") })
		for _, path := range volumeLists {
			for _, volume := range manifest.Items(o.Data, path...) {
				set(manifest.Get(volume, "image"), "reference")
			}
		}
	}
}

func eachContainer(v manifest.Value, visit func(manifest.Value)) {
	switch v := v.(type) {
	case []manifest.Value:
		for _, item := range v {
			eachContainer(item, visit)
		}
	case manifest.Map:
		for key, field := range v {
			if containers, ok := field.([]manifest.Value); ok && (key == "containers" || key == "initContainers") {
				for _, container := range containers {
					visit(container)
				}
			}
			eachContainer(field, visit)
		}
	}
}

// SplitImage takes name[:tag][@digest] apart as Kustomize does, with no check of the parts.
// The grammar of image references would refuse what Kustomize and Argo CD accept:
// a placeholder such as APP_IMAGE, a regular expression, or a short digest.
func SplitImage(image string) (name, tag, digest string) {
	name, digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name, tag = name[:colon], name[colon+1:]
	}
	return name, tag, digest
}

// SetImages applies the changes in order and in place, as a kustomization's
// images are applied. It returns those that matched nothing.
func SetImages(objects []manifest.Object, changes []types.Image) (unmatched []types.Image, err error) {
	patterns := make([]*regexp.Regexp, len(changes))
	for i, change := range changes {
		patterns[i], err = regexp.Compile(`^(?:` + change.Name + `)(:[^:/@]*)?(@[^@]*)?$`)
		if err != nil {
			return nil, fmt.Errorf("%q is neither an image's name nor a regular expression", change.Name)
		}
	}
	matched := make([]bool, len(changes))
	results := map[string]string{}
	VisitImages(objects, func(_ manifest.Object, image string) string {
		result, known := results[image]
		if !known {
			result = image
			for i, change := range changes {
				if patterns[i].MatchString(result) {
					result, matched[i] = changeImage(result, change), true
				}
			}
			results[image] = result
		}
		return result
	})
	for i, change := range changes {
		if !matched[i] {
			unmatched = append(unmatched, change)
		}
	}
	return unmatched, nil
}

func changeImage(image string, change types.Image) string {
	name, tag, digest := SplitImage(image)
	if change.NewTag != "" || change.Digest != "" {
		tag, digest = change.NewTag, change.Digest
	} else if change.TagSuffix != "" {
		tag, digest = tag+change.TagSuffix, ""
	}
	image = cmp.Or(change.NewName, name)
	if tag != "" {
		image += ":" + tag
	}
	if digest != "" {
		image += "@" + digest
	}
	return image
}

// ParseImage reads [old=]name[:tag][@digest], as `kustomize edit set image` does.
// An empty part leaves that part of an image as it is.
func ParseImage(spec string) (types.Image, error) {
	old, value, renamed := strings.Cut(spec, "=")
	if !renamed {
		old, value = "", spec
	}
	name, tag, digest := SplitImage(value)
	switch {
	case name == spec:
		return types.Image{}, fmt.Errorf("%q changes nothing; write name:tag, name@digest or old=new:tag", spec)
	case old == "":
		return types.Image{Name: name, NewTag: tag, Digest: digest}, nil
	}
	return types.Image{Name: old, NewName: name, NewTag: tag, Digest: digest}, nil
}

// PinDigests adds to each image the digest that its tag has now, in place.
func PinDigests(ctx context.Context, in *generators.Input, objects []manifest.Object) error {
	users := map[string]manifest.Object{}
	VisitImages(objects, func(o manifest.Object, image string) string {
		if _, seen := users[image]; !seen && !strings.Contains(image, "@") {
			users[image] = o
		}
		return image
	})
	images := slices.Sorted(maps.Keys(users))
	digests, err := generators.Collect(images, func(image string) ([]string, error) {
		download, err := in.Remote.Get(ctx, fetch.Ref{Kind: fetch.Image, URL: image})
		if err != nil {
			return nil, fmt.Errorf("pinDigests: %s: %s: %w", users[image].Source, users[image], err)
		}
		return []string{download.Resolved}, nil
	})
	if err != nil {
		return err
	}
	VisitImages(objects, func(_ manifest.Object, image string) string {
		if i, found := slices.BinarySearch(images, image); found {
			return image + "@" + digests[i]
		}
		return image
	})
	return nil
}
