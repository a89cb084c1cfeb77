package e2e

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/schema"
	"github.com/slipway/slipway/internal/testenv"
)

// TestCheckAgreesWithTheAPIServer lets a real server judge each row in testdata/apiserver.
func TestCheckAgreesWithTheAPIServer(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	c := startCluster(t)
	crd := filepath.Join(testenv.Root(), "testdata/apiserver/crd.yaml")
	c.define(t, crd)
	c.kubectl(t, "apply", "--filename", filepath.Join(testenv.Root(), "testdata/apiserver/setup.yaml"))
	api := newAPIClient(t, c)
	crds, err := manifest.Parse(crd, []byte(readFile(t, crd)))
	testenv.Must(t, err)
	var ours schema.Cluster
	ours.Add(crds[0])

	t.Run("schemas", func(t *testing.T) { compareSchemas(t, c) })
	t.Run("values", func(t *testing.T) { compareValues(t, api, crd) })
	t.Run("partial", func(t *testing.T) { comparePatches(t, api, &ours) })
	t.Run("client-side", func(t *testing.T) { compareClientSide(t, c, &ours) })
	t.Run("unknown field", func(t *testing.T) { wantUnknownFieldDropped(t, c, &ours) })
	t.Run("updates", func(t *testing.T) { compareUpdates(t, c, api) })
}

// compareValues runs "slipway check" once over all rows, and has the server create each in a dry run.
func compareValues(t *testing.T, api apiClient, crd string) {
	rows := readTables(t, "values-*.txt")
	files := map[string]string{}
	for _, row := range rows {
		// The server gets each object as it is, with no copy in an annotation, and this option says so.
		manifest.Ensure(row.objects[0].Data, "metadata", "annotations")["argocd.argoproj.io/sync-options"] = "ServerSideApply=true"
		files[row.name+".json"] = string(manifest.AppendJSON(nil, row.objects[0].Data))
	}
	dir := testenv.Write(t, t.TempDir(), files)
	version := strings.Fields(testenv.Output(t, "", nil, "kube-apiserver", "--version"))[1]
	refused := refusedFields(t, dir, "--crds", crd, "--kube-version", version)
	refusedWithNoVersion := refusedFields(t, dir, "--crds", crd)
	for _, row := range rows {
		resource, o := api.prepare(t, row.objects[0])
		_, err := resource.Create(t.Context(), o, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
		row.judge(t, refused[row.name], err)
		if fields := refusedWithNoVersion[row.name]; !slices.Equal(fields, refused[row.name]) {
			t.Errorf("%s\nwith no --kube-version, slipway refuses %q instead of %q", row.label, fields, refused[row.name])
		}
	}
}

// refusedFields returns the fields of the findings, by the name of their file. No message may quote the value "hush".
func refusedFields(t *testing.T, dir string, flags ...string) map[string][]string {
	t.Helper()
	o := testenv.Run(t, dir, testenv.Isolated(t), append([]string{testenv.Binary(t), "check", "-o", "json"}, flags...)...)
	if o.Status != 1 {
		t.Fatalf("slipway check exits with %d:\n%.2000s", o.Status, o.Stderr)
	}
	var verdict struct {
		Findings []struct{ File, Field, Message string }
	}
	testenv.Must(t, json.Unmarshal([]byte(o.Stdout), &verdict))
	fields := map[string][]string{}
	for _, f := range verdict.Findings {
		name := strings.TrimSuffix(filepath.Base(f.File), ".json")
		fields[name] = append(fields[name], f.Field)
		if f.Message == "" || strings.Contains(strings.ToLower(f.Message), "hush") {
			t.Errorf("the message for %s is empty or quotes a value: %q", f.Field, f.Message)
		}
	}
	return fields
}

func fieldsAtFault(problems []schema.Problem) (fields []string) {
	for _, p := range problems {
		fields = append(fields, p.Field)
	}
	return fields
}

// comparePatches applies each row's patch, on the server's side, to an object that another manager made.
func comparePatches(t *testing.T, api apiClient, ours *schema.Cluster) {
	for _, row := range readTables(t, "partial.txt") {
		resource, whole := api.prepare(t, row.base)
		_, err := resource.Create(t.Context(), whole, metav1.CreateOptions{})
		testenv.Must(t, err)
		patch := row.patches[0]
		options := metav1.PatchOptions{
			FieldManager: "argocd", Force: new(true), FieldValidation: "Ignore", DryRun: []string{metav1.DryRunAll},
		}
		_, refusal := resource.Patch(t.Context(), patch.Name(), types.ApplyPatchType, manifest.AppendJSON(nil, patch.Data), options)
		problems, _ := ours.CheckAs(patch, schema.Apply{Partial: true})
		row.judge(t, fieldsAtFault(problems), refusal)
		testenv.Must(t, resource.Delete(t.Context(), whole.GetName(), metav1.DeleteOptions{}))
	}
}

func compareClientSide(t *testing.T, c cluster, ours *schema.Cluster) {
	rows := readTables(t, "client-side.txt")
	refusals := applyRows(t, c, rows, 0, "--dry-run=server")
	for _, row := range rows {
		problems, _ := ours.CheckAs(row.objects[0], schema.Apply{ClientSide: true})
		row.judge(t, fieldsAtFault(problems), refusals[row.name])
	}
}

// wantUnknownFieldDropped shows what the finding says: Argo CD's way of applying succeeds, and the field never arrives.
func wantUnknownFieldDropped(t *testing.T, c cluster, ours *schema.Cluster) {
	const text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, date: {a: b}}"
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": text})
	if o := c.try(t, "apply", "--server-side", "--validate=ignore", "--filename", dir); o.Status == 0 {
		t.Error("server-side apply accepts an unknown field")
	}
	c.kubectl(t, "apply", "--validate=warn", "--filename", dir)
	if live := c.kubectl(t, "get", "configmap", "typo", "--output", "jsonpath={.date}"); live != "" {
		t.Errorf("the cluster keeps the unknown field: %s", live)
	}
	objects, err := manifest.Parse("a.yaml", []byte(text))
	testenv.Must(t, err)
	for how, succeeds := range map[schema.Apply]bool{{ClientSide: true}: true, {}: false, {Partial: true}: false} {
		problems, _ := ours.CheckAs(objects[0], how)
		if len(problems) != 1 || strings.Contains(problems[0].Message, "the sync succeeds and the app stays OutOfSync") != succeeds {
			t.Errorf("with %+v, the problems are %v", how, problems)
		}
	}
}

// applyRows runs one "kubectl apply" for a column of all rows, and returns the refusals by the row's name.
func applyRows(t *testing.T, c cluster, rows []tableRow, column int, flags ...string) map[string]error {
	t.Helper()
	files := map[string]string{}
	for _, row := range rows {
		files[row.name+".json"] = string(manifest.AppendJSON(nil, row.objects[column].Data))
	}
	dir := testenv.Write(t, t.TempDir(), files)
	// Without OpenAPI, kubectl makes the same patches from its own types, in a fraction of the time.
	args := []string{"apply", "--validate=ignore", "--openapi-patch=false", "--output", "name", "--filename", dir}
	o := c.try(t, append(args, flags...)...)
	refusals := map[string]error{}
	for _, row := range rows {
		if strings.Contains(o.Stdout, "/"+row.objects[column].Name()+"\n") {
			continue
		}
		_, rest, _ := strings.Cut(o.Stderr, row.name+`.json": `)
		reason, _, _ := strings.Cut(rest, "\n")
		if !strings.Contains(reason, "is invalid") && !strings.Contains(reason, "is forbidden") {
			t.Fatalf("%s\nkubectl neither applied it nor gave the server's refusal:\n%.2000s", row.label, rest+o.Stderr)
		}
		refusals[row.name] = errors.New(reason)
	}
	return refusals
}
