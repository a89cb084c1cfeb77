package diff

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
)

// ImageChange is a container's image on the two sides.
type ImageChange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (c comparer) imageChanges(before, after manifest.Map) (changes []ImageChange) {
	was, is := c.imagesIn(before), c.imagesIn(after)
	for _, path := range slices.Sorted(maps.Keys(is)) {
		if was[path] == "" || was[path] == is[path] {
			continue
		}
		change := ImageChange{From: fleet.Display(was[path]), To: fleet.Display(is[path])}
		if !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

// imagesIn returns an object's images by their paths. In a path, a list item goes by its
// name if it has one, so that adding a container does not change the path of another.
func (c comparer) imagesIn(data manifest.Map) map[string]string {
	imageKey, nameKey := c.word("image"), c.word("name")
	images := map[string]string{}
	var visit func(path string, v manifest.Value)
	visit = func(path string, v manifest.Value) {
		if image := manifest.Text(v, imageKey); image != "" {
			images[path] = image
		}
		for key, item := range manifest.Fields(v) {
			visit(path+"."+key, item)
		}
		for i, item := range manifest.Items(v) {
			visit(path+"."+cmp.Or(manifest.Text(item, nameKey), strconv.Itoa(i)), item)
		}
	}
	visit("", data)
	return images
}
