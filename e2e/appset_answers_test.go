package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

// serviceAddress is where the controller finds GitHub and a generator plugin, in a network namespace of the test's own.
const serviceAddress = "127.0.0.1:4355"

const (
	shopPullRequests = `github: {owner: team, repo: shop, api: "http://` + serviceAddress + `"}`
	teamRepositories = `github: {organization: team, allBranches: true, api: "http://` + serviceAddress + `"}`
	tenantsPlugin    = `configMapRef: {name: tenants}, input: {parameters: {region: eu, sizes: [1, 2]}}`
	pluginOutput     = `[{"name": "a", "size": 1000000, "limits": {"cpu": 1.5, "zones": ["x"]}, "paid": true}]`
	longBranch       = "Feature/Café_and-a-name-that-is-longer-than-fifty-characters"
)

// serviceAnswers holds what the services say, by path.
var serviceAnswers = map[string]string{
	"/api/v1/getparams.execute": `{"output": {"parameters": ` + pluginOutput + `}}`,
	"/api/v3/repos/team/shop/pulls": `[
		{"number": 7, "title": "Cart", "user": {"login": "ada"}, "labels": [{"name": "preview"}],
		 "head": {"ref": "` + longBranch + `", "sha": "0123456789abcdef"}, "base": {"ref": "release/1_0"}},
		{"number": 8, "title": "Docs", "user": {"login": "bo"}, "head": {"ref": "docs", "sha": "abc"}, "base": {"ref": "main"}}]`,
	"/api/v3/orgs/team/repos": `[
		{"id": 1, "name": "shop", "owner": {"login": "team"}, "ssh_url": "git@git.example:team/shop", "topics": ["web", "eu"]},
		{"id": 2, "name": "bank", "owner": {"login": "team"}, "ssh_url": "git@git.example:team/bank"}]`,
	"/api/v3/repos/team/shop/branches": `[{"name": "main", "commit": {"sha": "0123456789"}}, ` +
		`{"name": "Fix/A_b", "commit": {"sha": "abc"}}]`,
	"/api/v3/repos/team/bank/branches":     `[{"name": "main", "commit": {"sha": "9876543210"}}]`,
	"/api/v3/repos/team/shop/contents/k8s": `[]`,
}

// recordedAnswers says the same as serviceAnswers.
const recordedAnswers = `
apiVersion: slipway/v1
kind: GeneratorAnswer
metadata: {name: pulls}
spec:
  generator: {pullRequest: {` + shopPullRequests + `}}
  pullRequests:
    - {number: 7, title: Cart, author: ada, labels: [preview], headSHA: 0123456789abcdef, targetBranch: release/1_0,
       branch: ` + longBranch + `}
    - {number: 8, title: Docs, author: bo, branch: docs, headSHA: abc, targetBranch: main}
---
apiVersion: slipway/v1
kind: GeneratorAnswer
metadata: {name: repositories}
spec:
  generator: {scmProvider: {` + teamRepositories + `}}
  repositories:
    - &shop {organization: team, repository: shop, id: 1, url: "git@git.example:team/shop", labels: [web, eu],
       branch: main, sha: "0123456789", paths: {k8s: true}}
    - {<<: *shop, branch: Fix/A_b, sha: abc}
    - {organization: team, repository: bank, id: 2, url: "git@git.example:team/bank", branch: main, sha: "9876543210", paths: {k8s: false}}
---
apiVersion: slipway/v1
kind: GeneratorAnswer
metadata: {name: tenants}
spec:
  generator: {plugin: {` + tenantsPlugin + `}}
  parameters: ` + pluginOutput

const pluginSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: tenants}
data: {token: "$server.secretkey", baseUrl: "http://` + serviceAddress + `"}
`

func answeredCases() map[string]appsetCase {
	pulls := func(fields string) string { return "{pullRequest: {" + shopPullRequests + ", " + fields + "}}" }
	repositories := func(fields string) string { return "{scmProvider: {" + teamRepositories + ", " + fields + "}}" }
	plugin := func(fields string) string { return "{plugin: {" + tenantsPlugin + ", " + fields + "}}" }
	const everything, branchName = "{{toJson .}}", "{{.repository}}-{{.branchNormalized}}"
	return map[string]appsetCase{
		"pulls":          {"", pulls(`values: {v: "{{number}}"}`), "{{number}}", "{{branch_slug}} {{head_short_sha}} {{labels}} {{values.v}}"},
		"pulls-go":       {goTemplate, pulls(`values: {v: "{{.title}}"}`), "{{.number}}", everything},
		"pulls-filtered": {goTemplate, pulls(`filters: [{branchMatch: ^F, titleMatch: Docs}, {targetBranchMatch: main}]`), "{{.number}}", "-"},
		"scm":            {"", repositories(""), "{{repository}}-{{branchNormalized}}", "{{labels}} {{short_sha_7}} {{repository_id}}"},
		"scm-go":         {goTemplate, repositories(`values: {v: "{{.sha}}"}`), branchName, everything},
		"scm-paths":      {goTemplate, repositories(`filters: [{pathsExist: [k8s/], branchMatch: main}]`), branchName, "-"},
		"scm-two-sorts":  {goTemplate, repositories(`filters: [{labelMatch: eu}, {branchMatch: Fix}]`), branchName, "-"},
		"scm-mixed":      {goTemplate, repositories(`filters: [{repositoryMatch: bank, pathsDoNotExist: [k8s]}]`), branchName, "-"},
		"plugin":         {"", plugin(`values: {v: "{{name}}"}`), "{{name}}", "{{size}} {{limits.cpu}} {{limits.zones.0}} {{paid}} {{values.v}}"},
		"plugin-go":      {goTemplate, plugin(""), "{{.name}}", everything + " {{.size}} {{.generator.input.parameters.region}}"},
		"in-matrix":      {goTemplate, "{matrix: {generators: [" + plugin("") + ", " + pulls("") + "]}}", "{{.name}}-{{.number}}", "{{.limits}}"},
	}
}

func startServices(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer, isKnown := serviceAnswers[r.URL.Path]; isKnown {
			fmt.Fprint(w, answer)
		} else {
			http.NotFound(w, r)
		}
	}))
	testenv.Must(t, server.Listener.Close())
	var err error
	server.Listener, err = net.Listen("tcp", serviceAddress)
	testenv.Must(t, err)
	server.Start()
	t.Cleanup(server.Close)
}

// TestAnsweredGeneratorsMatchTheController gives slipway a record of what the controller hears from the services.
func TestAnsweredGeneratorsMatchTheController(t *testing.T) {
	if os.Getenv(argocdPeer.Variable) != "" && !inOwnNetwork(t) {
		return
	}
	record, cases := argocdPeer.Record(t), answeredCases()
	textOf := func(name string) string {
		return strings.ReplaceAll(cases[name].text(name), "REPO", "'https://git.example/shop.git'")
	}
	var generated map[string]string
	if record.Path != "" {
		startServices(t)
		sets := pluginSettings
		for name := range cases {
			sets += textOf(name)
		}
		generated = runSetController(t, sets, len(cases))
	}
	for name := range cases {
		t.Run(name, func(t *testing.T) {
			answer, err := record.Answer(t, fmt.Sprint(serviceAnswers, textOf(name)), func() (string, error) {
				if reason, refused := strings.CutPrefix(generated[name], refusedMark); refused || reason == "" {
					return "", errors.New("the controller gave no Application: " + reason)
				}
				return generated[name], nil
			})
			testenv.Must(t, err)
			repo := newRepo(t, map[string]string{".slipway/answers.yaml": recordedAnswers, "set.yaml": textOf(name)})
			got, err := renderWith(t, repo, testenv.Isolated(t), testenv.Binary(t), "generate", "--app", "set.yaml")
			testenv.Must(t, err)
			wantSame(t, got, parseObjects(t, answer))
		})
	}
}
