package view

import (
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/review/diff"
	"github.com/slipway/slipway/internal/review/fleet"
)

// object is a change, with what the views need to know about its place in the report.
type object struct {
	change *diff.Change
	// unknown means that the change may not happen, as it depends on encrypted values.
	unknown bool
	// cluster is set only if the object moves between clusters, where nothing else tells its deletion from its addition.
	cluster string
	// id names the object in a link. No other object of the report has the same id.
	id    string
	edits []edit
	// notes say what a reviewer should know about the object besides its diff.
	notes []string
}

// objectsOf returns the changes that will happen, and then those that may.
func objectsOf(certain, unknown []diff.Change) (objects []*object) {
	for i := range certain {
		objects = append(objects, &object{change: &certain[i]})
	}
	for i := range unknown {
		objects = append(objects, &object{change: &unknown[i], unknown: true})
	}
	nameClusters(objects)
	uses := map[string]int{}
	for _, o := range objects {
		o.edits = editsIn(o.change.Lines)
		o.notes = notesOf(o.change)
		o.id = o.change.App + "/" + strings.ReplaceAll(o.change.Object(), " ", "/")
		if o.cluster != "" {
			o.id += "@" + o.cluster
		}
		uses[o.id]++
		if n := uses[o.id]; n > 1 {
			o.id += fmt.Sprint("~", n)
		}
	}
	return objects
}

// nameClusters sets the cluster of each object that is deleted from one cluster and added to another.
func nameClusters(objects []*object) {
	byName := map[string][]*object{}
	for _, o := range objects {
		if o.change.Action != diff.Changed {
			byName[o.change.Object()] = append(byName[o.change.Object()], o)
		}
	}
	for _, namesakes := range byName {
		actions, clusters := map[diff.Action]bool{}, map[string]bool{}
		for _, o := range namesakes {
			actions[o.change.Action] = true
			clusters[o.change.Cluster] = true
		}
		if len(actions) < 2 || len(clusters) < 2 {
			continue
		}
		for _, o := range namesakes {
			o.cluster = o.change.Cluster
		}
	}
}

func (o *object) String() string {
	if o.cluster == "" {
		return o.change.String()
	}
	return o.change.String() + " in cluster " + o.cluster
}

// verb says what happens to the object.
func (o *object) verb() string {
	switch {
	case !o.unknown:
		return o.change.Action.String()
	case o.change.Action == diff.Changed:
		return "may change"
	}
	return "may be " + o.change.Action.String()
}

func notesOf(c *diff.Change) (notes []string) {
	if c.RenamedFrom != "" {
		notes = append(notes, "renamed from "+c.RenamedFrom)
	}
	if c.Danger != "" {
		notes = append(notes, "warning: "+c.Danger)
	}
	if len(c.Unstable) > 0 {
		notes = append(notes, fleet.VariesNote+": "+strings.Join(c.Unstable, ", "))
	}
	if len(c.Derived) > 0 {
		notes = append(notes, diff.DerivedNote+": "+strings.Join(c.Derived, ", "))
	}
	return append(notes, c.Ignored...)
}
