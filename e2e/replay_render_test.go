package e2e

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// fullRender holds every app and root file of one commit, by the name that a review gives the app.
type fullRender map[string]renderedApp

type renderedApp struct {
	// name lacks the "ApplicationSet " that the key of a set has. parent is the key of what defines the app.
	name, parent string
	// namespace is the destination's.
	namespace string
	// failure says why the app does not render. needsMore means that only a dry run cannot render the app.
	failure   string
	needsMore bool
	// leftOut means that the app renders, but --exclude drops it along with a failing app of the same name.
	leftOut bool
	// objects are named "Kind/namespace/name", with the destination's namespace if they have none.
	objects objects
}

func (a renderedApp) isRootFile() bool { return a.name == "" }

// treeEntry is an app in the output of tree -o json.
type treeEntry struct {
	Kind, Namespace, Name string
	Destination           struct{ Namespace string }
	Error, NotRendered    string
	Repeat                bool
	Apps                  []treeEntry
}

// renderAll asks tree which apps render, and generate for their objects.
func (c replayClone) renderAll(t *testing.T) fullRender {
	outcome := c.slipway(t, "tree", "-o", "json")
	var tree treeEntry
	if err := json.Unmarshal([]byte(outcome.Stdout), &tree); err != nil {
		t.Fatalf("tree printed no apps at %s: %v\n%s", headOf(t, c.dir), err, outcome.Stderr)
	}
	all := fullRender{}
	all.add(tree.Apps, "")

	failing := map[string]bool{}
	for _, app := range all {
		failing[app.name] = failing[app.name] || app.failure != ""
	}
	generated := c.generate(t, all, all.flagsToExclude())
	for key, app := range all {
		app.objects = generated[key]
		app.leftOut = app.failure == "" && failing[app.name]
		all[key] = app
	}
	c.addRootFiles(t, all, tree.Apps)
	return all
}

func (r fullRender) add(entries []treeEntry, parent string) {
	for _, entry := range entries {
		key := entry.Name
		if entry.Kind == "ApplicationSet" {
			key = "ApplicationSet " + key
		}
		if !entry.Repeat && r[key].failure == "" {
			r[key] = renderedApp{
				name:      entry.Name,
				parent:    parent,
				namespace: entry.Destination.Namespace,
				failure:   cmp.Or(entry.Error, entry.NotRendered),
				needsMore: entry.NotRendered != "",
			}
		}
		r.add(entry.Apps, key)
	}
}

func (r fullRender) flagsToExclude() (flags []string) {
	for _, app := range r {
		if app.failure != "" {
			flags = append(flags, "--exclude="+app.name)
		}
	}
	return flags
}

// generate skips the render cache, as a stale entry could hide the same change from both the review and the full render.
func (c replayClone) generate(t *testing.T, apps fullRender, flags []string) map[string]objects {
	dir := t.TempDir()
	defer os.RemoveAll(dir) // A long history would otherwise fill the disk.
	outcome := c.slipway(t, append([]string{"generate", "--recursive", "--no-cache", "--output-dir", dir}, flags...)...)
	if outcome.Status != 0 {
		t.Fatalf("generate fails at %s for apps that tree renders:\n%s", headOf(t, c.dir), outcome.Stderr)
	}
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.yaml"))
	testenv.Must(t, err)

	// A number tells the folders of two apps of one name apart.
	number := regexp.MustCompile(`_\d+$`)
	generated := map[string]objects{}
	for _, file := range files {
		key := strings.ReplaceAll(number.ReplaceAllString(filepath.Base(filepath.Dir(file)), ""), "_", " ")
		app, isListed := apps[key]
		if !isListed {
			t.Fatalf("generate wrote %s, and tree does not list %s", file, key)
		}
		if generated[key] == nil {
			generated[key] = objects{}
		}
		generated[key].addInNamespace(parseObjects(t, readFile(t, file)), app.namespace)
	}
	return generated
}

// addInNamespace adds objects, and puts a namespace into the name of each object that has none.
func (o objects) addInNamespace(more objects, namespace string) {
	for id, object := range more {
		if slices.Contains([]string{"", `""`, "null"}, object[".metadata.namespace"]) {
			id = strings.Replace(id, "/", "/"+namespace+"/", 1)
		}
		o[id] = object
	}
}

// varyingFields renders the apps that differ between two commits once more at the later commit, which must be checked out.
// It returns the fields in which the two renders of that commit differ, by app.
func (c replayClone) varyingFields(t *testing.T, before, after fullRender) map[string][]difference {
	var only []string
	for key, app := range after {
		if !app.isRootFile() && app.objects != nil && len(differences(before[key].objects, app.objects)) > 0 {
			only = append(only, "--only="+app.name)
		}
	}
	if len(only) == 0 {
		return nil
	}
	varying := map[string][]difference{}
	for key, again := range c.generate(t, after, append(only, after.flagsToExclude()...)) {
		varying[key] = differences(after[key].objects, again)
	}
	return varying
}
