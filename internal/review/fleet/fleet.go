// Package fleet finds Applications and ApplicationSets to any depth, and renders them
// through a Renderer that it is given.
//
// The result is a Fleet, which does not change once it is returned, and is safe to show.
// Each value of a Secret is hidden before it leaves this package, and so is each decrypted
// value, in the spellings that sops.Redactor knows. Text that is only shown has "(hidden)"
// in place of a secret. Data that is compared has a fingerprint instead: a keyed hash of
// the secret, which Display turns into "(hidden)".
package fleet

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/render"
)

// Fleet is the apps of one revision, rendered.
type Fleet struct {
	// Apps are those at the top of the tree.
	Apps Apps
	// Partial is true if --only selects some of the apps.
	Partial bool
	// BrokenFiles names the root files that do not parse. Each also has a failed entry in Apps.
	BrokenFiles []string
	// Projects are the AppProjects that were given, or else those that the apps render.
	Projects []Project
	// HasSettings is false if argocd-cm was neither given nor rendered.
	HasSettings bool
	// Warnings name the changed files that no comparison can see. Only LoadBoth sets them, on the working tree's side.
	Warnings []string

	// rootFiles holds the selected objects of the root files.
	rootFiles Output
	secrets   *secrets
}

// RootObjects returns the objects of the root files, as if they were one app's. It leaves out the named files.
func (f *Fleet) RootObjects(except ...string) Output {
	objects := f.rootFiles
	objects.manifests = slices.DeleteFunc(slices.Clone(objects.manifests), func(m render.Manifest) bool {
		return slices.Contains(except, m.Source)
	})
	return objects
}

// Conceal returns a scalar as it would appear in the fleet's objects, so that a key or a value
// can be compared with a constant. Even "data" or true has a fingerprint if some secret spells it.
func (f *Fleet) Conceal(scalar manifest.Value) manifest.Value { return f.secrets.concealScalar(scalar) }

// Status says how an app's render ended.
type Status int

// The statuses.
const (
	Rendered Status = iota
	// Repeated means that the app is also elsewhere in the tree, as an app that manages itself is, and is rendered there.
	Repeated
	// Unsupported means that the app needs a live service or an unknown plugin.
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
	// Selected is true if --only asks for the app, or is not given.
	Selected bool
	Children Apps

	Project     string
	Destination argocd.Destination
	Generator   string

	Outcome Outcome
	Output  Output
	// SecondRender is set by LoadBoth for a changed app that a throwaway seed cannot make repeat its output, such as a build.
	SecondRender SecondRender

	node *node
	// fullDestination has both the name and the server of the app's cluster, if the cluster is known.
	fullDestination argocd.Destination
}

// Outcome says how an app's render went.
type Outcome struct {
	Status Status
	// Reason says why the app failed, or is unsupported.
	Reason string
	// Problem says why the app makes the command fail. It is "" for an unsupported app that --skip-unsupported accepts.
	Problem  string
	Warnings []string
	// UnknownFields lists the fields of the app's definition that the cluster would drop.
	UnknownFields []string
	// Varying names the objects that will differ on every render under Argo CD.
	Varying []VaryingObject
	Took    time.Duration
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
}

// SecondRender is another render of the same input.
type SecondRender struct {
	Output Output
	Error  string
}

func (a *App) String() string { return title(a.Kind, a.Name) }

// Messages puts the app's name before each of these warnings. For an unsupported app, it first says so.
func (a *App) Messages(warnings []string) (messages []string) {
	if a.Outcome.Status == Unsupported {
		messages = append(messages, fmt.Sprintf("%s: is not rendered: %s", a, a.Outcome.Reason))
	}
	for _, warning := range warnings {
		messages = append(messages, fmt.Sprintf("%s: %s", a, warning))
	}
	return messages
}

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

// Warnings returns the warnings of all apps, each with its app's name. It leaves out those about Varying objects.
func (apps Apps) Warnings() (warnings []string) {
	for _, app := range apps {
		warnings = append(warnings, app.Messages(app.Outcome.withUnknownFields())...)
		warnings = append(warnings, app.Children.Warnings()...)
	}
	return warnings
}
