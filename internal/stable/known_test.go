package stable

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/manifest"
)

// The answers in this file are a stored format. If a change makes one of these tests
// fail, that change would rotate users' passwords: undo the change, and keep the answer.

func TestKnownValues(t *testing.T) {
	for expression, want := range map[string]string{
		`randAlphaNum 16`:           "MQINGb4JmsaTtUNA",
		`randAlpha 16`:              "jJszCdjnwlRvzxdd",
		`randNumeric 16`:            "1246143693918460",
		`randAscii 16`:              "fhlFS$E;CJ6t^o@W",
		`randBytes 12`:              "lidGx8pKi+4RHEvm",
		`randInt 1000 10000`:        "2683",
		`uuidv4`:                    "2beed518-0e20-4e77-8cd6-a314979dab4c",
		`shuffle "abcdefghij"`:      "jifbachged",
		`bcrypt "hunter2"`:          "$2a$10$496aCOvD0RIuijmmN3jTzeqnuHEWrr8IdT9.HMdItapex0Axy7gsO",
		`htpasswd "me" "hunter2"`:   "me:$2a$10$chbt4L6AmSQAWtrFl8dvI.XDn79nD0GgZDYYr1Tc5vUq5LRKcYXZm",
		`encryptAES "key" "secret"`: "CvFMAyQHnBzpPYLV4MBuMr/8QhmS3aE0Mm81DhvfMJ0=",
		// These two need probes that vary single calls.
		`print (randAlpha 1) (randNumeric 2) (randAlpha 3) | shuffle`: "5OGJn7",
		`randAlphaNum 32 | trunc 8`:                                   "VtQvNMLm",
	} {
		if got := valueOf(t, expression); got != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

func TestKnownKeysAndCertificates(t *testing.T) {
	for expression, want := range map[string]string{
		`genPrivateKey "rsa"`:     "8c219649586b33e345f28219",
		`genPrivateKey "dsa"`:     "1db1e99b4c0720a30a034d72",
		`genPrivateKey "ecdsa"`:   "b621c48b49d00513b8b942b6",
		`genPrivateKey "ed25519"`: "e404f68288bb60a8ee663f4f",
		`(genCA "ca" 365).Key`:    "2719bef352b2ee6ac2a365c8",
		`(genCA "ca" 365).Cert`:   "a2c906fbff5148a32be8d90b",
		`(genSelfSignedCert "db" (list "10.0.0.1") (list "db.shop") 30).Cert`:     "56be3ec656d68c6b2fe56b8d",
		`(genSignedCert "db" nil nil 30 (genCA "ca" 365)).Key`:                    "2719bef352b2ee6ac2a365c8",
		`(genSelfSignedCertWithKey "db" nil nil 30 (genPrivateKey "ecdsa")).Cert`: "0f62eda010114bc351f0a63d",
	} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			if got := fmt.Sprintf("%.12x", sha256.Sum256([]byte(valueOf(t, expression)))); got != want {
				t.Errorf("%s: got %q, want %q", expression, got, want)
			}
		})
	}
}

func TestKnownPlaces(t *testing.T) {
	objects := templates{"all.yaml": `
{{- define "hex" }}{{ range until . }}{{ mod (randNumeric 4 | atoi) 16 | printf "%x" }}{{ end }}{{ end }}
{{- $shared := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  token: "{{ include "hex" 16 }}"
  url: "db://admin:{{ $shared }}@host"
  value: "{{ $shared }}"
  conf: |
    password = {{ randAlphaNum 16 }}
    password = {{ randAlphaNum 16 }}
---
{apiVersion: v1, kind: Secret, metadata: {name: db-binding}, stringData: {a: "{{ $shared }}"}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: db}, spec: {env: [{name: TOKEN, value: "{{ randAlphaNum 16 }}"}]}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: "migrate-{{ randAlphaNum 5 | lower }}"}}
`}.render(t)
	env := manifest.Items(objects["Deployment/db"].Data, "spec", "env")
	for name, c := range map[string]struct{ got, want string }{
		"a value in several fields": {objects.entry("value"), "MQINGb4JmsaTtUNA"},
		"a loop":                    {objects.entry("token"), "7ca7283fcbe9b051"},
		"lines of a file":           {objects.entry("conf"), "password = hmOiSbb4HhNKcWy8\npassword = pbsepWY9fiKCysQj\n"},
		"a named item":              {manifest.Text(env[0], "value"), "FERXcoxAwZZ06Ajv"},
		"a random name":             {objects["Job/migrate-ezbx0"].Kind(), "Job"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}
