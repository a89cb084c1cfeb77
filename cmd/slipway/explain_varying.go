package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// cure is a section of explain's output, with lines to copy into a file.
type cure struct {
	title string
	lines []string
}

func fieldLines(objects []render.VaryingObject) (lines []string) {
	for _, o := range objects {
		lines = append(lines, fmt.Sprintf("%s/%s\t%s", o.Object.Kind, o.Object.Name, strings.Join(o.FieldNames(), ", ")))
	}
	return lines
}

// cures returns what would keep an app in sync, if its fields differ on every render.
func cures(result *render.Result) (all []cure) {
	varying := result.Variation.ByObject(false)
	if len(varying) == 0 && !result.Variation.Incomplete {
		return nil
	}
	ignoreTitle := "To have Argo CD ignore those fields, add this to the Application's spec"
	if result.Variation.Random {
		all = append(all, cure{"To keep the random values, add this to slipway.yaml", []string{"helm:", "  stable: true"}})
		ignoreTitle = "For an app that Argo CD renders natively, add this to the Application's spec instead"
	}
	return append(all, cure{ignoreTitle, ignoreDifferences(varying)})
}

// ignoreDifferences leaves out an object with a varying name, which Argo CD takes for a new object each time.
func ignoreDifferences(objects []render.VaryingObject) []string {
	var entries []manifest.Value
	for _, o := range objects {
		var pointers []manifest.Value
		for _, path := range o.Paths {
			pointers = append(pointers, path.Pointer())
			// The cluster stores a Secret's stringData in its data.
			if key, inStringData := strings.CutPrefix(path.Pointer(), "/stringData"); inStringData && o.Object.Kind == "Secret" {
				pointers = append(pointers, "/data"+key)
			}
		}
		if slices.Contains(pointers, "/metadata/name") {
			continue
		}
		entry := manifest.Map{"kind": o.Object.Kind, "name": o.Object.Name, "jsonPointers": pointers}
		if o.Object.Group != "" {
			entry["group"] = o.Object.Group
		}
		if o.Object.Namespace != "" {
			entry["namespace"] = o.Object.Namespace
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
