package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
)

// cure is a section of explain's output, with lines to copy into a file.
type cure struct {
	title string
	lines []string
}

// varyingPaths returns either an object's derived fields or its other varying fields.
func varyingPaths(o fleet.Object, derived bool) (paths []manifest.Path) {
	for _, field := range o.VaryingFields() {
		if field.Derived == derived {
			paths = append(paths, field.Path)
		}
	}
	return paths
}

func fieldLines(objects []fleet.Object, derived bool) (lines []string) {
	for _, o := range objects {
		var names []string
		for _, path := range varyingPaths(o, derived) {
			names = append(names, path.String())
		}
		if len(names) > 0 {
			lines = append(lines, fmt.Sprintf("%s\t%s", o, strings.Join(names, ", ")))
		}
	}
	return lines
}

// cures returns what would keep an app in sync, if its fields differ on every render.
// A plain directory may be rendered natively or through slipway, so it gets the cure for each.
func cures(app *fleet.App, e fleet.Explanation, varying []fleet.Object) (all []cure) {
	if len(app.Outcome.Varying) == 0 {
		return nil
	}
	ignoreTitle := "To have Argo CD ignore those fields, add this to the Application's spec"
	if e.Random && !app.Native {
		all = append(all, cure{"To keep the random values, add this to slipway.yaml", []string{"helm:", "  stable: true"}})
		if app.Kind != "" {
			return all
		}
		ignoreTitle = "For an app that Argo CD renders natively, add this to the Application's spec instead"
	}
	return append(all, cure{ignoreTitle, ignoreDifferences(varying)})
}

// ignoreDifferences leaves out an object with a varying name, which Argo CD takes for a new object each time.
func ignoreDifferences(objects []fleet.Object) []string {
	var entries []manifest.Value
	for _, o := range objects {
		var pointers []manifest.Value
		for _, path := range varyingPaths(o, false) {
			pointers = append(pointers, path.Pointer())
			// The cluster stores a Secret's stringData in its data.
			if key, inStringData := strings.CutPrefix(path.Pointer(), "/stringData"); inStringData && o.ID.Kind == "Secret" {
				pointers = append(pointers, "/data"+key)
			}
		}
		if len(pointers) == 0 || slices.Contains(pointers, "/metadata/name") {
			continue
		}
		entry := manifest.Map{"kind": o.ID.Kind, "name": o.ID.Name, "jsonPointers": pointers}
		if o.ID.Group != "" {
			entry["group"] = o.ID.Group
		}
		if namespace := manifest.Text(o.Data(), "metadata", "namespace"); namespace != "" {
			entry["namespace"] = namespace
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil
	}
	// Without this option, each sync would still apply new values.
	syncPolicy := manifest.Map{"syncOptions": []manifest.Value{"RespectIgnoreDifferences=true"}}
	text := manifest.AppendYAML(nil, manifest.Map{"ignoreDifferences": entries, "syncPolicy": syncPolicy})
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}
