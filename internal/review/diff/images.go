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

func imageChanges(before, after manifest.Value) (changes []ImageChange) {
	was, is := map[string]string{}, map[string]string{}
	findImages("", before, was)
	findImages("", after, is)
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

// findImages records each image by its path. A list item is named by its name if it
// has one, so that adding a container does not change the path of another.
func findImages(path string, v manifest.Value, images map[string]string) {
	if image := manifest.Text(v, "image"); image != "" {
		images[path] = image
	}
	for key, item := range manifest.Fields(v) {
		findImages(path+"."+key, item, images)
	}
	for i, item := range manifest.Items(v) {
		findImages(path+"."+cmp.Or(manifest.Text(item, "name"), strconv.Itoa(i)), item, images)
	}
}
