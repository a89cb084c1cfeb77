package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/mask"
)

// Images returns the container images of all objects, sorted.
func (o Output) Images() (images []string) {
	for _, object := range o.objectsOf(containing(o.entries, `"image":"`)) {
		if !object.plain.IsCRD() && !argocd.IsApp(object.plain) {
			for image := range maps.Values(ImagesIn(object.Data())) {
				images = append(images, mask.Display(image))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

// ImagesIn returns the images in an object's Data by their paths. In a path, a list item goes by
// its name if it has one, so that adding a container does not change the path of another.
func ImagesIn(data manifest.Map) map[string]string {
	images := map[string]string{}
	var visit func(path string, v manifest.Value)
	visit = func(path string, v manifest.Value) {
		if image := manifest.Text(v, "image"); image != "" {
			images[path] = image
		}
		for key, item := range manifest.Fields(v) {
			visit(path+"."+key, item)
		}
		for i, item := range manifest.Items(v) {
			visit(path+"."+cmp.Or(manifest.Text(item, "name"), strconv.Itoa(i)), item)
		}
	}
	visit("", data)
	return images
}
