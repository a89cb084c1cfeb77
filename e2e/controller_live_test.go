package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/testenv"
)

// liveController runs all the cases side by side, one stage after another.
type liveController struct {
	t       *testing.T
	cluster cluster
	repo    string
	// cases leaves out those that the controller has refused.
	cases []controllerCase
}

// The stages, which are also the directories that hold each case's files.
const firstStage, editedStage, removedStage = "first", "edited", "removed"

func startLiveController(t *testing.T, cases []controllerCase) *liveController {
	testenv.Need(t, "redis-server", "git")
	files := map[string]string{}
	for _, c := range cases {
		files[firstStage+"/"+c.name+"/a.yaml"] = c.fill(c.object, "")
		files[editedStage+"/"+c.name+"/a.yaml"] = c.fill(c.editedObject(), "")
		files[removedStage+"/"+c.name+"/README"] = "The object is gone."
	}
	l := &liveController{t: t, cluster: startCluster(t), repo: "file://" + newRepo(t, files), cases: slices.Clone(cases)}
	l.cluster.define(t, argocdManifests(t, "crds/application-crd.yaml"))
	l.cluster.define(t, argocdManifests(t, "crds/appproject-crd.yaml"))

	setUp := []string{argocdSettings}
	for _, name := range []string{"shop", "bank", "north", "team-a", "team-b", "elsewhere"} {
		setUp = append(setUp, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name))
	}
	l.apply(setUp)
	token := regexp.MustCompile(`token: "(\w+)"`).FindStringSubmatch(readFile(t, l.cluster.kubeconfig))[1]
	setUp = []string{strings.ReplaceAll(controllerSettings, "TOKEN", token)}
	for _, c := range cases {
		setUp = append(setUp, c.fill(c.settings(), l.repo), c.fill(c.existing, l.repo))
	}
	l.apply(setUp, "--field-manager=set-up")

	const redis = "127.0.0.1:6379"
	startProcess(t, "tcp", redis, nil, "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", t.TempDir())
	repoServer := strings.TrimPrefix(startRepoServer(t, nil, "--redis", redis).conn.Target(), "passthrough:///")
	startProcess(t, "tcp", "127.0.0.1:8082", []string{
		"ARGOCD_BINARY_NAME=argocd-application-controller", "ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + l.cluster.kubeconfig,
		"ARGOCD_APPLICATION_NAMESPACES=" + watchedNamespaces, "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(),
	}, argocdBin(t), "--repo-server", repoServer, "--repo-server-plaintext", "--redis", redis, "--loglevel", "warn")
	return l
}

func (l *liveController) apply(documents []string, flags ...string) {
	l.t.Helper()
	l.cluster.kubectl(l.t, applying(l.t, "---\n"+strings.Join(documents, "\n---\n"), flags...)...)
}

// list returns the cluster's objects of some kinds, by their names.
func (l *liveController) list(kinds string) map[string]manifest.Map {
	l.t.Helper()
	all, err := manifest.FromJSON(l.cluster.kubectl(l.t, "get", kinds, "--all-namespaces", "--show-managed-fields", "-o", "json"))
	testenv.Must(l.t, err)
	byName := map[string]manifest.Map{}
	for _, item := range manifest.Items(all, "items") {
		byName[manifest.Text(item, "metadata", "name")] = manifest.Fields(item)
	}
	return byName
}

func (l *liveController) objects() map[string]manifest.Map {
	return l.list("configmaps,secrets,deployments,pods,clusterroles,roles,leases,limitranges,serviceaccounts")
}

// await returns the Applications once each of them is done. A whole stage is slow, so only a lack of progress ends the wait.
func (l *liveController) await(what string, done func(c controllerCase, app manifest.Map) bool) (apps map[string]manifest.Map) {
	l.t.Helper()
	for pending := slices.Clone(l.cases); len(pending) > 0; {
		poll(l.t, what, func() (string, bool) {
			time.Sleep(2 * time.Second) // Listing takes processor time from the controller.
			apps = l.list("applications")
			before, first := len(pending), pending[0].name
			pending = slices.DeleteFunc(pending, func(c controllerCase) bool { return done(c, apps[c.name]) })
			return first + ": " + string(manifest.AppendJSON(nil, apps[first]["status"])), len(pending) < before
		})
	}
	return apps
}

// keepOnly leaves the cases of other tables out of the later stages.
func (l *liveController) keepOnly(tables ...[]controllerCase) {
	kept := slices.Concat(tables...)
	l.cases = slices.DeleteFunc(l.cases, func(c controllerCase) bool { return !slices.Contains(kept, c) })
}

// refresh points each app at a stage's files, and returns the apps once the controller has compared them.
func (l *liveController) refresh(stage string) map[string]manifest.Map {
	const annotation = "argocd.argoproj.io/refresh"
	var documents []string
	for _, c := range l.cases {
		app := c.application(l.t, l.repo, stage)
		manifest.Ensure(app.Data, "metadata", "annotations")[annotation] = "normal"
		documents = append(documents, string(manifest.AppendJSON(nil, app.Data)))
	}
	l.apply(documents)
	return l.await("the refresh", func(c controllerCase, app manifest.Map) bool {
		return c.noAnswer || manifest.Get(app, "metadata", "annotations", annotation) == nil && app["status"] != nil
	})
}

// sync starts a sync of each app with the app's own options, as Argo CD's API does, and returns the apps after it.
func (l *liveController) sync(stage string) map[string]manifest.Map {
	var documents []string
	for _, c := range l.cases {
		app := c.application(l.t, l.repo, stage)
		app.Data["operation"] = manifest.Map{
			"initiatedBy": manifest.Map{"username": stage},
			"sync":        manifest.Map{"prune": true, "syncOptions": manifest.Get(app.Data, "spec", "syncPolicy", "syncOptions")},
		}
		documents = append(documents, string(manifest.AppendJSON(nil, app.Data)))
	}
	l.apply(documents)
	return l.await("the sync", func(_ controllerCase, app manifest.Map) bool {
		state := manifest.Get(app, "status", "operationState")
		return manifest.Text(state, "operation", "initiatedBy", "username") == stage && manifest.Text(state, "finishedAt") != ""
	})
}

// deleteApps deletes the apps of the cases that end that way, with their objects.
func (l *liveController) deleteApps() {
	args := []string{"delete", "applications", "--timeout", patience.String()}
	for _, c := range l.cases {
		if c.deletesApp {
			args = append(args, c.name)
		}
	}
	l.cluster.kubectl(l.t, args...)
	l.cases = slices.DeleteFunc(l.cases, func(c controllerCase) bool { return c.deletesApp })
}
