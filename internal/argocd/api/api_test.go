package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func TestFindLogin(t *testing.T) {
	const config = `current-context: second
contexts:
- {name: first, server: argo.example, user: first}
- {name: second, server: argo.example, user: second}
- {name: local, server: "localhost:8080", user: local}
servers:
- {server: argo.example, grpc-web-root-path: cd}
- {server: "localhost:8080", plain-text: true}
users: [{name: first, auth-token: one}, {name: second, auth-token: two}, {name: local, auth-token: three}]
`
	savedOnWindows := "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n")
	t.Setenv("ARGOCD_CONFIG_DIR", testenv.Write(t, t.TempDir(), map[string]string{"config": savedOnWindows}))
	for _, c := range []struct{ server, variable, base, token string }{
		{"argo.example", "", "https://argo.example/cd", "two"},
		{"https://argo.example:443/cd/", "", "https://argo.example:443/cd", "two"},
		{"argo.example", "given\n", "https://argo.example/cd", "given"},
		{"localhost:8080", "", "http://localhost:8080", "three"},
		{"http://argo.example", "", "http://argo.example/cd", ""},
		{"argo.example/other", "", "https://argo.example/other", ""},
		{"argo.example:8443", "", "https://argo.example:8443", ""},
		{"other.example", "", "https://other.example", ""},
	} {
		t.Setenv(TokenVariable, c.variable)
		got, err := findLogin(Options{Server: c.server})
		if err != nil || got.base != c.base || got.token != c.token {
			t.Errorf("%+v: got %s with the token %q, and %v", c, got.base, got.token, err)
		}
	}
}

func TestABrokenConfigFileIsNotQuoted(t *testing.T) {
	t.Setenv("ARGOCD_CONFIG_DIR", testenv.Write(t, t.TempDir(), map[string]string{"config": "users: swordfish"}))
	_, err := findLogin(Options{Server: "argo.example"})
	if err == nil || !strings.Contains(err.Error(), "config: is no valid config file") || strings.Contains(err.Error(), "swordfish") {
		t.Errorf("got %v", err)
	}
}

func TestMayBeCredential(t *testing.T) {
	for entry, want := range map[string]bool{
		"grafana_password=a": true, "example.com/api-key=a": true, "clientSecret=a": true, "github_pat=a": true, "slack_webhook_url=a": true,
		"repo=https://me:a@git.example": true, "a=-----BEGIN RSA PRIVATE KEY-----": true, `a={"bearerToken": "a"}`: true,
		"a=eyJhbGciOiJub25l.eyJzdWIiOiJhIn0.": true, "a=ghp_" + strings.Repeat("a", 36): true,
		"external_secrets_namespace=a": false, "enable_external_secret=true": false, "repo=ssh://git@git.example:22/a": false,
		"kms_key_arn=arn:aws:kms:eu-west-1:1:key/a": false, "compat=a": false, "ca=-----BEGIN CERTIFICATE-----": false,
	} {
		if key, value, _ := strings.Cut(entry, "="); mayBeCredential(key, value) != want {
			t.Errorf("%s: want %t", entry, want)
		}
	}
}

func TestWhichRevisionsAreAskedFor(t *testing.T) {
	commit := strings.Repeat("a", 40)
	const git, chart = `{"repoURL":"r","targetRevision":"main"}`, `{"repoURL":"c","chart":"db","targetRevision":"1.x"}`
	const usesBranch = `{"repoURL":"r","helm":{"values":"$ARGOCD_APP_SOURCE_TARGET_REVISION"}}`
	const bothPinned = "&revisions=1&revisions=COMMIT&sourcePositions=1&sourcePositions=2"
	compared := func(sources, revisions string) string {
		return `"spec":{` + sources + `},"status":{"sync":{"comparedTo":{` + sources + `},` + revisions + `}}`
	}
	for text, want := range map[string]string{
		compared(`"source":`+git, `"revision":"COMMIT"`):                                                           "&revision=COMMIT",
		compared(`"source":`+chart, `"revision":"1.2.0"`):                                                          "&revision=1.2.0",
		compared(`"source":`+usesBranch, `"revision":"COMMIT"`):                                                    "",
		compared(`"sources":[`+chart+`,`+git+`]`, `"revisions":["1","COMMIT"]`):                                    bothPinned,
		compared(`"sources":[`+chart+`,`+git+`]`, `"revisions":["1"]`):                                             "none",
		compared(`"source":`+git, `"revision":"main"`):                                                             "none",
		`"spec":{"sourceHydrator":{}},"status":{"sourceHydrator":{"lastSuccessfulOperation":{"drySHA":"COMMIT"}}}`: "&revision=COMMIT",
	} {
		var item application
		testenv.Must(t, json.Unmarshal([]byte("{"+strings.ReplaceAll(text, "COMMIT", commit)+"}"), &item))
		app, _, err := item.decode()
		testenv.Must(t, err)
		got := "none"
		if app.Problem == "" {
			got = strings.TrimPrefix(strings.ReplaceAll(app.manifestQuery().Encode(), commit, "COMMIT"), "appNamespace=")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
