package diff

import (
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/review/fleet"
	"github.com/slipway/slipway/internal/review/mask"
	"github.com/slipway/slipway/internal/textdiff"
)

// Action is what happens to an object.
type Action int

// The actions, in the order in which a report lists them.
const (
	Deleted Action = iota
	Changed
	Added
)

func (a Action) String() string { return [...]string{"deleted", "changed", "added"}[a] }

// MarshalText implements encoding.TextMarshaler.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// Change is one object that differs.
type Change struct {
	Action      Action `json:"action"`
	App         string `json:"app"`
	Cluster     string `json:"cluster,omitempty"`
	Group       string `json:"group"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Danger says what else is lost when the object is deleted.
	Danger string        `json:"danger,omitempty"`
	Images []ImageChange `json:"images,omitempty"`
	// Immutable lists the changed fields that the cluster will refuse.
	Immutable []string `json:"immutable,omitempty"`
	// Restarts means that the change makes a workload replace its pods.
	Restarts bool `json:"restarts,omitempty"`
	// Ignored says why Argo CD will not act on this change, or on some of its fields.
	Ignored []string `json:"ignored,omitempty"`
	// Unstable lists the fields that differ on every render.
	Unstable []string `json:"unstable,omitempty"`
	// Derived lists the fields that helm.stable derives, and that are shown with values from a throwaway seed.
	Derived []string `json:"derived,omitempty"`
	// Diff holds unified hunks of the object's YAML, and Lines holds every line of both sides.
	Diff  string          `json:"diff"`
	Lines []textdiff.Line `json:"-"`
}

// IsPruned reports whether a sync with pruning deletes the object from the cluster.
func (c Change) IsPruned() bool { return c.Action == Deleted && len(c.Ignored) == 0 }

// Object names the object, as in "Deployment shop/web".
func (c Change) Object() string {
	return fleet.ID{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}.String()
}

func (c Change) String() string { return c.Object() + " (" + c.App + ")" }

var dangers = map[string]string{
	"/Namespace": "this deletes everything in the namespace",
	"apiextensions.k8s.io/CustomResourceDefinition": "this deletes every object of that kind",
	"/PersistentVolumeClaim":                        "this may delete the volume's data",
	"cluster.x-k8s.io/Cluster":                      "this deletes the cluster",
}

// versions holds one object on each side, and in a second render of the later side. A missing version is the zero Object.
type versions struct{ before, after, secondRender fleet.Object }

// describe says how an object differs. IsCertain is false if the difference may lie only in values that were left encrypted.
func (c comparison) describe(v versions) (change Change, isCertain bool) {
	id := v.after.ID
	if !v.after.Exists() {
		id = v.before.ID
	}
	change = Change{
		Cluster:   mask.Display(id.Cluster),
		Group:     mask.Display(id.Group),
		Kind:      mask.Display(id.Kind),
		Namespace: mask.Display(id.Namespace),
		Name:      mask.Display(id.Name),
	}
	before, after := v.before.Data(), v.after.Data()
	isRenamed := before != nil && after != nil && v.before.Key != v.after.Key
	if isRenamed {
		change.RenamedFrom = mask.Display(v.before.ID.Name)
	}
	if metadata := manifest.Fields(before, "metadata"); isRenamed && metadata != nil && !id.IsUnknown() {
		metadata["name"] = manifest.Get(after, "metadata", "name")
	}
	if again := v.secondRender.Data(); after != nil && again != nil {
		change.Unstable = markUnstable("", before, after, again)
	}
	change.markExamples(examplesOf(before, v.before), examplesOf(after, v.after))
	isCertain = !id.IsUnknown()
	switch {
	case before == nil:
		change.Action = Added
	case after == nil:
		change.Action = Deleted
		change.Danger = dangers[id.Group+"/"+id.Kind]
	default:
		change.Action = Changed
		c.ignore.remove("", before)
		c.ignore.remove("", after)
		change.Images = imageChanges(before, after)
		hasPlaceholder := v.before.HasPlaceholder() || v.after.HasPlaceholder()
		isCertain = !hasPlaceholder && !id.IsUnknown() || differsForCertain(before, after)
	}
	c.judge(&change, v)
	change.Lines = displayLines(textdiff.Lines(yamlOf(before), yamlOf(after)))
	change.Diff = textdiff.Hunks(change.Lines)
	return change, isCertain
}

func yamlOf(data manifest.Map) string {
	if data == nil {
		return ""
	}
	return string(manifest.AppendYAML(nil, data))
}
