package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const livePassword = "kept-in-the-cluster"

// liveObjects also has an account that may get and list only the Secrets and ConfigMaps of one namespace.
const liveObjects = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop, labels: {team: blue}}, stringData: {password: ` + livePassword + `}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db-a, namespace: shop}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: shop}, data: {region: far-north}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {ports: [{port: 5432}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: shop}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader, namespace: shop}
rules: [{apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader, namespace: shop}]
`

// lookupChart returns a repository whose chart prints the result of each expression.
func lookupChart(expressions ...string) map[string]string {
	text := testenv.ConfigMap("found") + "data:\n"
	for i, expression := range expressions {
		text += fmt.Sprintf("  k%d: {{ %s | toJson | quote }}\n", i, expression)
	}
	return map[string]string{
		"app/Chart.yaml": chartFile("app"), "app/templates/found.yaml": text, "app/slipway.yaml": "helm: {lookupCluster: prod}",
	}
}

// withToken returns a kubeconfig for the same cluster and another login.
func (c cluster) withToken(t testing.TB, token string) cluster {
	t.Helper()
	text := regexp.MustCompile(`token: "\w+"`).ReplaceAllLiteralString(readFile(t, c.kubeconfig), fmt.Sprintf("token: %q", token))
	file, err := os.CreateTemp(filepath.Dir(c.kubeconfig), "kubeconfig")
	testenv.Must(t, err)
	_, err = file.WriteString(text)
	testenv.Must(t, err)
	testenv.Must(t, file.Close())
	return cluster{file.Name()}
}

// policyFor returns SLIPWAY_POLICY for a file that gives the cluster to the project "default", under the name prod.
func (c cluster) policyFor(t testing.TB) string {
	t.Helper()
	dir := testenv.Write(t, t.TempDir(), map[string]string{"policy.yaml": "projects: {default: {clusters: {prod: " + c.kubeconfig + "}}}"})
	return "SLIPWAY_POLICY=" + filepath.Join(dir, "policy.yaml")
}

// run runs slipway in a directory, with the cluster granted under the name prod.
func (c cluster) run(t testing.TB, dir string, args ...string) testenv.Outcome {
	t.Helper()
	argv := append([]string{testenv.Binary(t)}, args...)
	argv = append(argv, "--repo-root", dir, "--name", appName, "--namespace", "shop", "--lookup-cluster", "prod=test")
	return testenv.Run(t, dir, append(testenv.Isolated(t), "KUBECONFIG="+c.kubeconfig), argv...)
}

func TestLookup(t *testing.T) {
	testenv.Need(t, "helm", "helm3", "git")
	if !inOwnNetwork(t) {
		return
	}
	admin := startCluster(t)
	admin.kubectl(t, applying(t, liveObjects)...)
	reader := admin.withToken(t, strings.TrimSpace(admin.kubectl(t, "create", "token", "reader", "--namespace", "shop")))

	t.Run("as Helm", func(t *testing.T) { eachHelm(t, func(t *testing.T) { compareLookups(t, admin, reader) }) })
	t.Run("in the sidecar", func(t *testing.T) { checkLookupInSidecar(t, reader) })
	t.Run("in a dry run", func(t *testing.T) { checkLookupInDryRun(t, reader) })
	t.Run("for Flux", func(t *testing.T) {
		dir := testenv.Write(t, t.TempDir(), map[string]string{
			"app/slipway.yaml": "{generator: flux, helm: {lookupCluster: prod}}",
			"app/flux.yaml": `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a, namespace: shop}, spec: {
				path: workload, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}, postBuild: {substituteFrom: [
				{kind: Secret, name: db}, {kind: ConfigMap, name: site}, {kind: Secret, name: absent, optional: true}]}}}`,
			"workload/a.yaml": testenv.ConfigMap("a") + "data: {k: '${region} ${password}'}",
		})
		o := reader.run(t, dir, "generate", "app")
		if !strings.Contains(o.Stdout, "k: far-north "+livePassword) {
			t.Error(o.Stdout, o.Stderr)
		}
	})
}

func compareLookups(t *testing.T, admin, reader cluster) {
	// The list's own resourceVersion moves with any write to the cluster.
	list := func(arguments string) string { return `omit (lookup ` + arguments + `) "metadata"` }
	for name, c := range map[string]struct {
		login       cluster
		expressions []string
		refusal     string
	}{
		"objects": {login: admin, expressions: []string{
			`lookup "v1" "Secret" "shop" "db"`, `lookup "rbac.authorization.k8s.io/v1" "Role" "shop" "reader"`,
			`lookup "v1" "Namespace" "" "shop"`, `lookup "v1" "Namespace" "ignored" "shop"`,
			`kindOf (first (lookup "v1" "Service" "shop" "db").spec.ports).port`, `tpl "{{ (lookup \"v1\" \"Secret\" \"shop\" \"db\").type }}" .`,
			`set (lookup "v1" "Secret" "shop" "db") "type" "changed" | len`, `(lookup "v1" "Secret" "shop" "db").type`,
		}},
		"lists": {login: admin, expressions: []string{
			list(`"v1" "Secret" "shop" ""`), list(`"v1" "Secret" "" ""`), list(`"apps/v1" "Deployment" "shop" ""`),
			list(`"v1" "Secret" "absent" ""`), list(`"v1" "Namespace" "" ""`),
		}},
		"absent objects": {login: admin, expressions: []string{
			`lookup "v1" "Secret" "shop" "absent"`, `lookup "v1" "Secret" "absent" "db"`, `lookup "v1" "Secret" "" "db"`,
			`lookup "v1" "Unknown" "shop" "db"`,
		}},
		"get and list are enough": {login: reader, expressions: []string{`lookup "v1" "Secret" "shop" "db"`, list(`"v1" "Secret" "shop" ""`)}},
		"a forbidden object":      {reader, []string{`lookup "v1" "Secret" "default" "db"`}, "status 403"},
		"a forbidden list":        {reader, []string{`lookup "v1" "Secret" "" ""`}, "status 403"},
		"a wrong token":           {admin.withToken(t, "wrong"), []string{`lookup "v1" "Secret" "shop" "db"`}, "status 401"},
		"an unknown API":          {admin, []string{`lookup "example.com/v1" "Thing" "shop" "db"`}, "does not serve that API"},
		"a name with a slash":     {admin, []string{`lookup "v1" "Secret" "shop" "db/status"`}, "may not contain '/'"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Write(t, t.TempDir(), lookupChart(c.expressions...))
			env := append(helmHome(t), "KUBECONFIG="+c.login.kubeconfig, "KUBECACHEDIR="+t.TempDir())
			want, helmErr := renderWith(t, dir, env, "helm", "template", appName, "app", "--namespace", "shop", "--dry-run=server")
			got := c.login.run(t, dir, "generate", "app")
			if c.refusal != "" {
				if helmErr == nil || got.Status == 0 || !strings.Contains(got.Stderr, c.refusal) {
					t.Errorf("want both to fail, and slipway with %q\nslipway: %s\nhelm: %v", c.refusal, got.Stderr, helmErr)
				}
				return
			}
			if helmErr != nil || got.Status != 0 {
				t.Fatalf("slipway: %s\nhelm: %v", got.Stderr, helmErr)
			}
			wantSame(t, parseObjects(t, got.Stdout), want)
		})
	}
}

const passwordLookup = `(lookup "v1" "Secret" "shop" "db").data.password | b64dec`

func checkLookupInSidecar(t *testing.T, reader cluster) {
	server := &replica{Server: sidecar.Start(t, reader.policyFor(t))}
	app := sidecar.Files(lookupChart(passwordLookup))
	for range 2 {
		if stream, line := server.render(t, app); !strings.Contains(stream, livePassword) || line.Cache != "miss" {
			t.Errorf("got %s, and the log says %+v", stream, line)
		}
	}
	// The object may be there by the next render.
	absent := sidecar.Files(lookupChart(`lookup "v1" "Secret" "shop" "absent"`))
	for range 2 {
		if _, line := server.render(t, absent); line.Error != "" || line.Cache != "miss" {
			t.Errorf("the log says %+v", line)
		}
	}
	server.WantError(t, app.With("ARGOCD_APP_PROJECT_NAME", "other"), `the cluster "prod" is unknown`)
	server.WantError(t, sidecar.Files(lookupChart(passwordLookup+" | fail")), "[decrypted]")

	wantNoPassword(t, "the log", server.Log())
	testenv.Must(t, filepath.WalkDir(server.Dir, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			wantNoPassword(t, name, readFile(t, name))
		}
		return err
	}))
}

func checkLookupInDryRun(t *testing.T, reader cluster) {
	dir := newRepo(t, lookupChart(`"before"`))
	testenv.Write(t, dir, lookupChart(passwordLookup, `(lookup "v1" "Secret" "shop" "db").data`, `(lookup "v1" "ConfigMap" "shop" "site").data`))
	for _, format := range []string{"text", "markdown", "json", "html"} {
		o := reader.run(t, dir, "diff", "HEAD", "app", "-o", format)
		if o.Status != 1 || !strings.Contains(o.Stdout, "(hidden)") || strings.Contains(o.Stdout, "far-north") {
			t.Errorf("%s: status %d\n%.2000s%s", format, o.Status, o.Stdout, o.Stderr)
		}
		wantNoPassword(t, format, o.Stdout+o.Stderr)
	}
	testenv.Write(t, dir, map[string]string{"app/templates/named.yaml": testenv.ConfigMap("'{{ " + passwordLookup + " }}'")})
	explained := reader.run(t, dir, "explain", "app")
	if !strings.Contains(explained.Stdout, "ConfigMap/(hidden)") {
		t.Error(explained.Stdout, explained.Stderr)
	}
	wantNoPassword(t, "explain", explained.Stdout)
	if o := reader.run(t, dir, "generate", "app", "--offline"); !strings.Contains(o.Stderr, "--offline forbids the connection") {
		t.Error(o.Stdout, o.Stderr)
	}
	// The user's kubeconfig is there, and only the flag opens it.
	_, err := renderWith(t, dir, append(testenv.Isolated(t), "KUBECONFIG="+reader.kubeconfig), testenv.Binary(t), "generate", "app",
		"-p", "helm.lookupCluster=test")
	wantError(t, err, `the cluster "test" is unknown`)
}

func wantNoPassword(t testing.TB, what, text string) {
	t.Helper()
	if strings.Contains(text, livePassword) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(livePassword))) {
		t.Errorf("%s holds the cluster's password", what)
	}
}
