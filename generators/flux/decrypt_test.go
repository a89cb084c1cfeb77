package flux_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
)

func TestDecryption(t *testing.T) {
	example, root := filepath.Join(testenv.Root(), "testdata/examples/sops"), t.TempDir()
	testenv.Must(t, os.CopyFS(filepath.Join(root, "secrets"), os.DirFS(example)))
	key := "SOPS_AGE_KEY_FILE=" + filepath.Join(example, "example-key.txt")
	secrets := kustomization("secrets", thisRepository+"path: secrets, targetNamespace: f, decryption: {provider: sops, secretRef: {name: age}}")

	t.Run("objects, generators and variables", func(t *testing.T) {
		testenv.Write(t, root, map[string]string{"user/a.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: user}, stringData: {copy: "${password}"}}`})
		user := kustomization("user", thisRepository+"path: user, postBuild: {substituteFrom: [{kind: Secret, name: shop-database}]}")
		objects := parse(t, generate(t, root, user+secrets, key))
		if len(objects) != 3 {
			t.Fatalf("got %v", objects)
		}
		password := objects[1].Text("stringData", "password")
		token, err := base64.StdEncoding.DecodeString(objects[2].Text("data", "SMTP_TOKEN"))
		testenv.Must(t, err)
		for _, value := range []string{password, string(token)} {
			if value == "" || strings.Contains(value, "ENC[") {
				t.Errorf("%q is not decrypted", value)
			}
		}
		if got := objects[0].Text("stringData", "copy"); got != password {
			t.Errorf("the variable is %q, want %q", got, password)
		}
	})
	t.Run("without spec.decryption", func(t *testing.T) {
		wantError(t, generate(t, root, kustomization("secrets", thisRepository+"path: secrets"), key), "is encrypted with SOPS; set spec.decryption.provider")
	})
	t.Run("metadata may change after encryption", func(t *testing.T) {
		data, err := os.ReadFile(filepath.Join(example, "database.yaml"))
		testenv.Must(t, err)
		testenv.Write(t, root, map[string]string{"renamed/a.yaml": strings.Replace(string(data), "name: database", "name: renamed", 1)})
		wantNames(t, generate(t, root, kustomization("k", thisRepository+"path: renamed, decryption: {provider: sops}"), key), "renamed")
	})
}
