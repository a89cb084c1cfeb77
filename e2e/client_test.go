package e2e

import (
	"cmp"
	"context"
	"strings"
	"testing"
)

// What every request says of the Application and its cluster.
const (
	appName      = "shop"
	appNamespace = "retail"
	kubeVersion  = "1.33.2"
	clusterAPI   = "monitoring.coreos.com/v1"
)

// app is an Application, as far as the repo-server is concerned.
type app struct {
	// repo is a Git repository's directory or URL, and path the app's place in it.
	repo, path string
	// name defaults to appName.
	name string
	// source holds the helm, kustomize, directory or plugin field. Without one,
	// Argo CD detects the type.
	source message
	// request holds more fields of the ManifestRequest.
	request message
}

// viaSlipway is the source `plugin: {name: slipway}`, with more of its fields.
func viaSlipway(fields ...message) message {
	return sourcePlugin.of(pluginName.text("slipway"), join(fields...))
}

func textParam(name, value string) message {
	return pluginParameters.of(parameterName.text(name), parameterString.text(value))
}

func flagParam(name string) message { return textParam(name, "true") }

func listParam(name string, values ...string) message {
	return pluginParameters.of(parameterName.text(name), parameterArray.of(only.text(values...)))
}

func mapParam(name string, entries map[string]string) message {
	return pluginParameters.of(parameterName.text(name), parameterMap.of(only.pairs(entries)))
}

func (a app) url() string {
	if strings.Contains(a.repo, "://") {
		return a.repo
	}
	return "file://" + a.repo
}

func (a app) wholeSource() message {
	return join(sourceRepoURL.text(a.url()), sourcePath.text(a.path), sourceRevision.text("HEAD"), a.source)
}

// manifestRequest has every field of a ManifestRequest but those for the revision and the caches.
func (a app) manifestRequest() message {
	return join(requestRepo.of(only.text(a.url())), requestSource.of(a.wholeSource()),
		requestAppName.text(cmp.Or(a.name, appName)), requestNamespace.text(appNamespace), requestProject.text("default"),
		requestKubeVersion.text(kubeVersion), requestAPIVersions.text(clusterAPI), a.request)
}

func (s *repoServer) call(t testing.TB, method string, fields ...message) (message, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	request, reply := join(fields...), message{}
	err := s.conn.Invoke(ctx, "/repository.RepoServerService/"+method, &request, &reply)
	return reply, err
}

// generate asks for an app's manifests, past Argo CD's cache, and leaves them unparsed.
func (s *repoServer) generate(t testing.TB, a app) ([]message, error) {
	reply, err := s.call(t, "GenerateManifest",
		requestRevision.text("HEAD"), requestNoCache.on(), requestNoRevisionCache.on(), a.manifestRequest())
	return reply.all(responseManifests), err
}

// manifests returns an app's objects, or the error that Argo CD would show.
func (s *repoServer) manifests(t testing.TB, a app) (objects, error) {
	t.Helper()
	manifests, err := s.generate(t, a)
	return parseObjects(t, string(join(manifests...))), err
}

// mustRender is manifests for an app that must have some.
func (s *repoServer) mustRender(t testing.TB, a app) objects {
	t.Helper()
	found, err := s.manifests(t, a)
	if err != nil || len(found) == 0 {
		t.Fatalf("%s gave no objects: %v", a.path, err)
	}
	return found
}

// announcement returns the fields of an app's form in the UI, by name.
func (s *repoServer) announcement(t testing.TB, a app) map[string]message {
	t.Helper()
	reply, err := s.call(t, "GetAppDetails",
		queryRepo.of(only.text(a.url()), a.request.get(requestRepo)),
		querySource.of(a.wholeSource()), queryAppName.text(cmp.Or(a.name, appName)), queryNoCache.on())
	if err != nil {
		t.Fatal(err)
	}
	form := map[string]message{}
	for _, parameter := range reply.get(detailsPlugin).all(only) {
		form[string(parameter.get(announcedName))] = parameter
	}
	return form
}
