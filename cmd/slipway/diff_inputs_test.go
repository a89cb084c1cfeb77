package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

func clusterSecret(name string) string {
	const format = "---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {argocd.argoproj.io/secret-type: cluster}}, " +
		"stringData: {name: %[1]s, server: 'https://%[1]s'}}\n"
	return fmt.Sprintf(format, name)
}

func TestTheFilesOfFlagsAreReadAtEachRevision(t *testing.T) {
	plugin := func(value string) string {
		return "{kind: ConfigManagementPlugin, metadata: {name: p}, " +
			"spec: {generate: {command: [slipway, generate, -p, helm.parameters=k=" + value + "]}}}"
	}
	f := newFleet(t, map[string]string{
		"root.yaml":      applicationSet("all", "{clusters: {}}", "on-{{name}}", "plain") + application("web", "path: web, plugin: {name: p}"),
		"plain/a.yaml":   cm("a"),
		"web/Chart.yaml": minimalChart, "web/templates/a.yaml": cm("a") + "data: {k: {{ .Values.k }}}",
		"given/clusters.yaml": clusterSecret("north"), "given/plugins.yaml": plugin("old"), "given/settings.yaml": argocdCM(""),
	})
	diff := func(status int, edits map[string]string) string {
		f.write(edits)
		defer f.git("checkout", "--quiet", "--", ".")
		return f.diff(status, "--clusters", "given/clusters.yaml", "--plugins", "given", "--argocd-config", "given/settings.yaml",
			"--full").Stdout
	}
	diff(0, nil)
	f.shows(diff(1, map[string]string{"given/clusters.yaml": clusterSecret("south")}), "read by --clusters", "on-north", "on-south")
	f.shows(diff(1, map[string]string{"given/plugins.yaml": plugin("new")}), `-  k: old\n\+  k: new`)
	f.shows(diff(2, map[string]string{"given/settings.yaml": argocdCM("reposerver.max.combined.directory.manifests.size: '1'")}),
		"over Argo CD's limit")

	remote.Commit(t, f.dir, map[string]string{"given/clusters.yaml": clusterSecret("north") + "["})
	f.shows(diff(1, map[string]string{"given/clusters.yaml": clusterSecret("north")}), "Repaired\n  --clusters, at HEAD: given/clusters.yaml")

	// A file that Git does not track is the user's own, and serves both sides.
	f.write(map[string]string{"own.yaml": clusterSecret("east")})
	f.diff(0, "--clusters", "own.yaml", "--plugins", "given/plugins.yaml")
}

func TestABranchCannotGiveItselfAGrant(t *testing.T) {
	plugin := func(grants, name string) map[string]string {
		const format = `{kind: ConfigManagementPlugin, metadata: {name: p, annotations: {%s}},
  spec: {generate: {command: [sh, -c, 'echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: x$TOKEN}}"']}}}`
		return map[string]string{"plugins.yaml": fmt.Sprintf(format, grants, name)}
	}
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web, plugin: {name: p}"), "web/a.txt": "a"})
	f.env = append(f.env, "TOKEN=hunter2")
	remote.Commit(t, f.dir, plugin("", "a"))
	f.git("checkout", "--quiet", "-b", "feature")
	refused := func(status int, args ...string) {
		t.Helper()
		o := f.run(status, append(args, "--app", "root.yaml", "--plugins", "plugins.yaml")...)
		f.shows(o.Stdout+o.Stderr, "the branch changes the plugin's grants", "!hunter2")
	}
	f.write(plugin("slipway/env: TOKEN", "a"))
	refused(2, "diff", "main")
	remote.Commit(t, f.dir, nil)
	refused(2, "check", "--base", "main")
	refused(1, "generate")

	outside := testenv.Write(t, t.TempDir(), plugin("slipway/env: TOKEN", "a"))
	f.shows(f.run(0, "generate", "--app", "root.yaml", "--plugins", outside).Stdout, "xhunter2")

	// A grant that is merged belongs to the command that was merged with it.
	f.git("branch", "--force", "main")
	f.shows(f.run(0, "generate", "--app", "root.yaml", "--plugins", "plugins.yaml").Stdout, "xhunter2")
	f.write(plugin("slipway/env: TOKEN", "b"))
	refused(2, "diff", "main")

	// Nor can the branch point the flag at a file of the user's.
	testenv.Must(t, os.Remove(filepath.Join(f.dir, "plugins.yaml")))
	testenv.Must(t, os.Symlink(filepath.Join(outside, "plugins.yaml"), filepath.Join(f.dir, "plugins.yaml")))
	f.shows(f.diff(2, "--plugins", "plugins.yaml").Stderr, "leads outside the repository")
}

func TestABranchCannotEditThePolicyThatReviewsIt(t *testing.T) {
	f := newFleet(t, map[string]string{"root.yaml": application("web", "path: web"), "web/a.yaml": cm("a"), "policy.yaml": "projects: {}"})
	f.env = append(f.env, "SLIPWAY_POLICY="+filepath.Join(f.dir, "policy.yaml"))
	f.git("checkout", "--quiet", "-b", "feature")
	f.diff(0)
	f.write(map[string]string{"policy.yaml": "filters: {leak: {command: [env]}}"})
	f.shows(f.diff(2).Stderr, "the branch changes .*policy.yaml")
	f.shows(f.run(1, "tree", "--app", "root.yaml").Stderr, "the branch changes .*policy.yaml")
}
