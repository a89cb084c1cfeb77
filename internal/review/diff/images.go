package diff

import (
	"maps"
	"slices"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
)

// ImageChange is a container's image on the two sides.
type ImageChange struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func imageChanges(before, after manifest.Map) (changes []ImageChange) {
	was, is := fleet.ImagesIn(before), fleet.ImagesIn(after)
	for _, path := range slices.Sorted(maps.Keys(is)) {
		if was[path] == "" || !differsForCertain(was[path], is[path]) {
			continue
		}
		change := ImageChange{From: mask.Display(was[path]), To: mask.Display(is[path])}
		if !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}
