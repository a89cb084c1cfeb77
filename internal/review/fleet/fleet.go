// Package fleet finds Applications and ApplicationSets to any depth, and renders them
// through a Renderer that it is given.
//
// The result is a Fleet, which does not change once it is returned, and is safe to show. An app that has
// secrets is also rendered with decoys in their place, and whatever differs is hidden before it leaves this
// package. So is each value of a Secret. Text that is only shown has "(hidden)" in place of a secret.
// Data that is compared has a fingerprint instead, which mask.Display turns into that mark.
package fleet

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/argocd/controller"
	"github.com/slipway/slipway/internal/manifest"
)

// Fleet is the apps of one revision, rendered.
type Fleet struct {
	// Apps are those at the top of the tree.
	Apps Apps
	// Partial is true if the user has chosen some of the apps.
	Partial bool
	// BrokenFiles names the root files that do not parse. Each also has a failed entry in Apps.
	BrokenFiles []string
	// CRDs are those that the user gave, besides any that the apps render.
	CRDs []manifest.Object
	// FolderCRDs are those in .slipway/. Each counts only if no app renders a CRD of its kind.
	FolderCRDs []manifest.Object
	// Warnings are about the inputs, and not about one app.
	Warnings []string

	// Only LoadBoth sets the following fields, on the working tree's side.

	// ChangedFiles lists every changed file. A comparison may yet find that a file was NotExamined.
	ChangedFiles []ChangedFile
	// UnclearFiles names the changed files that mention an app in a form which only another tool can read.
	UnclearFiles []string
	// Assumptions are about the whole comparison.
	Assumptions []string

	// rootFiles holds the selected objects of the root files.
	rootFiles Output
}

// RootObjects returns the objects of the root files, as if they were one app's. It leaves out the named files.
func (f *Fleet) RootObjects(except ...string) Output {
	objects := f.rootFiles
	objects.entries = slices.DeleteFunc(slices.Clone(objects.entries), func(e *entry) bool { return slices.Contains(except, e.actual.Source) })
	return objects
}

// Status says how an app's render ended.
type Status int

// The statuses.
const (
	Rendered Status = iota
	// Repeated means that the app is also elsewhere in the tree, as an app that manages itself is, and is rendered there.
	Repeated
	// LeftOut means that the user has not chosen the app, and that no chosen app can depend on it.
	LeftOut
	// Unsupported means that Argo CD may well render the app, but a dry run cannot: it needs a live service, for example.
	Unsupported
	// Invalid means that the cluster would refuse the Application or ApplicationSet itself.
	Invalid
	Failed
)

// IsFailure reports whether the app would fail under Argo CD too.
func (s Status) IsFailure() bool { return s == Invalid || s == Failed }

// App is an Application or an ApplicationSet. With no Kind, it is a plain directory or a broken root file.
type App struct {
	Kind, Namespace, Name string
	// ID is the same for apps of one kind, namespace and name. Key is the same only for an app and its repeats.
	ID, Key string
	Origin  Origin
	// Selected is true if the user has chosen the app, or has made no choice.
	Selected bool
	Children Apps

	Project     string
	Destination argocd.Destination
	Generator   string
	// Native means that Argo CD renders a source of the app itself, with no plugin.
	Native bool

	Outcome Outcome
	Output  Output
	// SecondRender is set by LoadBoth for a changed app that a throwaway seed cannot make repeat its output, such as a build.
	SecondRender SecondRender

	// LoadBoth sets ChangedFiles, which names the changed files that the app read,
	// and UnseenFiles, which names those that it might read if it could be examined whole.
	ChangedFiles, UnseenFiles []string
	// InputKey is the same on both sides if the app has the same spec, and gets the same plugin, clusters and recorded answers.
	InputKey func() string

	node *node
	side *side
	// controller returns the rules of the Argo CD that runs the app.
	controller func() *controller.Controller
	// rules are the app's own. For all but an Application, they have only what an object's annotations say.
	rules func() *controller.App
}

// Outcome says how an app's render went.
type Outcome struct {
	Status Status
	// Reason says why the app failed, or is unsupported.
	Reason string
	// Problem says why the app makes the command fail. It is "" for an unsupported app that --skip-unsupported accepts.
	Problem  string
	Doubt    Doubt
	Warnings []string
	// UnknownFields lists the fields of the app's definition that the cluster would drop.
	UnknownFields []string
	// Varying names the objects that will differ on every render under Argo CD.
	Varying []VaryingObject
	Took    time.Duration
	// In a comparison with another renderer, MaskedSecrets names the Secrets whose
	// values that renderer masks, and Unverified names what else was left out.
	MaskedSecrets, Unverified []string
}

// AllWarnings returns the warnings about UnknownFields, then Warnings, and then those about Varying objects.
func (o Outcome) AllWarnings() []string {
	return slices.Concat(o.withUnknownFields(), o.VaryingWarnings())
}

// withUnknownFields returns Warnings, after a warning about any UnknownFields.
func (o Outcome) withUnknownFields() []string {
	if len(o.UnknownFields) == 0 {
		return o.Warnings
	}
	return append([]string{"the cluster drops its unknown fields: " + strings.Join(o.UnknownFields, ", ")}, o.Warnings...)
}

// Origin says where an app is defined.
type Origin struct {
	// Parent is the app that renders the definition, or nil at the top of the tree.
	Parent *App
	// File is the root file that holds the definition, or "" if there is a Parent.
	File string
	// Chain is the same for apps that come from the same root file through the same parents.
	Chain string
	// Object names the definition, as in "Application/web", and Source is the file that it came from.
	Object, Source string
	// Assumed means that the definition comes from the other side, because a parent or the root file gives none on this side.
	Assumed bool
}

// SecondRender is another render of the same input.
type SecondRender struct {
	Output Output
	Error  string
}

// IsApplication is false for an ApplicationSet, a plain directory, a broken root file and nil.
func (a *App) IsApplication() bool { return a != nil && a.Kind == "Application" }

func (a *App) String() string { return title(a.Kind, a.Name) }

// Apps are the apps at one level of the tree.
type Apps []*App

// All yields each app once, parents first.
func (apps Apps) All() iter.Seq[*App] {
	return preorder(apps, func(a *App) (Status, []*App) { return a.Outcome.Status, a.Children })
}

// Selected returns a tree of the selected apps, each under its nearest selected ancestor.
func (apps Apps) Selected() (selected Apps) {
	for _, app := range apps {
		below := app.Children.Selected()
		if app.Selected {
			pruned := *app
			pruned.Children = below
			below = Apps{&pruned}
		}
		selected = append(selected, below...)
	}
	return selected
}

// Err names every app that has a Problem.
func (apps Apps) Err() error {
	var problems []error
	for app := range apps.All() {
		if problem := app.Outcome.Problem; problem != "" {
			problems = append(problems, fmt.Errorf("%s: %s", app, problem))
		}
	}
	return errors.Join(problems...)
}
