package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/argocd/appset"
	"github.com/slipway/slipway/internal/fetch"
	"github.com/slipway/slipway/internal/manifest"
)

// App is an Application of a running Argo CD.
type App struct {
	// Object has the Application's name, labels, annotations and spec.
	Object manifest.Object
	// Revisions has, for each source, the commit, chart version or digest that the controller last compared.
	Revisions []string
	// Problem says why the app's manifests cannot be had at a known revision, or is "".
	Problem string
	// Condition is the controller's error for an app that has a Problem. It may quote the app's parameters.
	Condition string
	// ByPlugin means that Argo CD renders a source of the app with a plugin.
	ByPlugin bool
	// Set names the ApplicationSet that owns the app, or is "".
	Set string
}

// application is an Application as the server sends it.
type application struct {
	Metadata struct {
		Name, Namespace     string
		Labels, Annotations map[string]string
		OwnerReferences     []struct{ Kind, Name string }
	}
	Spec   json.RawMessage
	Status status
}

type status struct {
	Sync struct {
		Revision   string
		Revisions  []string
		ComparedTo placement
	}
	SourceType     string
	SourceTypes    []string
	SourceHydrator struct {
		LastSuccessfulOperation struct{ DrySHA string }
	}
	Conditions []struct{ Type, Message string }
	Resources  []struct{ Group, Kind, Namespace, Name, Status string }
}

// placement holds the fields that a spec shares with status.sync.comparedTo.
type placement struct {
	Source         location
	Sources        []location
	SourceHydrator *struct{}
	Destination    struct{ Server, Name string }
}

// location holds the fields of a source that its revision depends on.
type location struct{ RepoURL, Chart, TargetRevision string }

func (p placement) locations() []location {
	if len(p.Sources) > 0 {
		return p.Sources
	}
	return []location{p.Source}
}

// ErrForbidden is the error for an app that the token may not read.
var ErrForbidden = errors.New("the token may not read it; it needs `applications, get`")

// Applications returns those that the token may read. The server leaves out the others without a word,
// so the result also has each app that a listed parent has synced and that is missing from the list.
func (c *Client) Applications(ctx context.Context) ([]App, error) {
	var list struct{ Items []application }
	if err := get(ctx, c, "/api/v1/applications", nil, &list); err != nil {
		return nil, fmt.Errorf("%s: listing the Applications: %w", c.URL(), err)
	}
	if len(list.Items) == 0 {
		return nil, fmt.Errorf("%s: lists no Application; the token needs `applications, get`", c.URL())
	}
	var apps []App
	var children []manifest.Object
	listed := map[manifest.Identity]bool{}
	for _, item := range list.Items {
		app, spec, err := item.decode()
		if err != nil {
			return nil, fmt.Errorf("%s: the Application %s: %w", c.URL(), item.Metadata.Name, err)
		}
		apps = append(apps, app)
		listed[app.Object.Identity("")] = true
		if spec.Destination.Server == appset.LocalServer || spec.Destination.Name == appset.LocalName {
			children = append(children, item.syncedChildren(c.settings.ControllerNamespace)...)
		}
	}
	for _, child := range children {
		if id := child.Identity(""); !listed[id] {
			listed[id] = true
			apps = append(apps, App{Object: child, Problem: ErrForbidden.Error()})
		}
	}
	return apps, nil
}

func newApplication(namespace, name string) manifest.Object {
	return manifest.Object{Source: "Argo CD", Data: manifest.Map{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": manifest.Map{"name": name, "namespace": namespace},
	}}
}

func (a application) syncedChildren(namespace string) (children []manifest.Object) {
	for _, r := range a.Status.Resources {
		if r.Group == "argoproj.io" && r.Kind == "Application" && r.Namespace == namespace && r.Status == "Synced" {
			children = append(children, newApplication(r.Namespace, r.Name))
		}
	}
	return children
}

func (a application) decode() (app App, spec placement, err error) {
	app.Object = newApplication(a.Metadata.Namespace, a.Metadata.Name)
	app.Object.Data["spec"], err = manifest.FromJSON(string(a.Spec))
	if err != nil {
		return app, spec, err
	}
	if err := json.Unmarshal(a.Spec, &spec); err != nil {
		return app, spec, err
	}
	metadata := manifest.Fields(app.Object.Data, "metadata")
	metadata["labels"], metadata["annotations"] = textMap(a.Metadata.Labels), textMap(a.Metadata.Annotations)
	for _, owner := range a.Metadata.OwnerReferences {
		if owner.Kind == appset.Kind {
			app.Set = owner.Name
		}
	}
	app.ByPlugin = a.Status.SourceType == "Plugin" || slices.Contains(a.Status.SourceTypes, "Plugin")
	app.Revisions = a.Status.revisions(spec)
	if app.Revisions == nil {
		app.Problem, app.Condition = a.Status.whyNoRevision()
	}
	return app, spec, nil
}

func textMap(texts map[string]string) manifest.Map {
	fields := manifest.Map{}
	for key, text := range texts {
		fields[key] = text
	}
	return fields
}

// exactRevision matches a commit and a digest.
var exactRevision = regexp.MustCompile(`^(?:[0-9a-f]{40}|(?:sha256:)?[0-9a-f]{64})$`)

// revisions returns nil unless the controller has resolved each of the sources that the spec has now.
func (s status) revisions(spec placement) []string {
	locations, revisions := spec.locations(), []string{s.Sync.Revision}
	switch {
	case spec.SourceHydrator != nil:
		locations, revisions = []location{{}}, []string{s.SourceHydrator.LastSuccessfulOperation.DrySHA}
	case !slices.Equal(locations, s.Sync.ComparedTo.locations()):
		return nil
	case len(spec.Sources) > 0:
		revisions = s.Sync.Revisions
	}
	isResolved := func(at location, revision string) bool {
		return exactRevision.MatchString(revision) || at.Chart != "" && revision != ""
	}
	if !slices.EqualFunc(locations, revisions, isResolved) {
		return nil
	}
	return revisions
}

func (s status) whyNoRevision() (problem, message string) {
	for _, condition := range s.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			return "Argo CD has no revision for it", fetch.Redact(condition.Message)
		}
	}
	return "Argo CD has not compared its present sources yet; refresh the app, and try again", ""
}

// Manifests returns the JSON of each object that Argo CD renders for an app, at the app's Revisions.
func (c *Client) Manifests(ctx context.Context, app App) ([]string, error) {
	var answer struct{ Manifests []string }
	err := get(ctx, c, "/api/v1/applications/"+url.PathEscape(app.Object.Name())+"/manifests", app.manifestQuery(), &answer)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Status == http.StatusForbidden {
		return nil, ErrForbidden
	}
	return answer.Manifests, err
}

func (a App) manifestQuery() url.Values {
	query := url.Values{"appNamespace": {a.Object.Namespace()}}
	spec := a.Object.Data["spec"]
	switch {
	case strings.Contains(string(manifest.AppendJSON(nil, spec)), generators.TargetRevision):
		// A revision in the request replaces targetRevision, and would give this app other manifests than it deploys.
	case len(manifest.Items(spec, "sources")) > 0:
		for i, revision := range a.Revisions {
			query.Add("sourcePositions", strconv.Itoa(i+1))
			query.Add("revisions", revision)
		}
	default:
		query.Set("revision", a.Revisions[0])
	}
	return query
}
