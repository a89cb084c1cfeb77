package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

const secretText = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: tangerine-42\n"

// encryptedWith returns that Secret as the real sops encrypts it under a creation rule.
func encryptedWith(t testing.TB, env []string, rule string) string {
	testenv.Need(t, "sops")
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": secretText, ".sops.yaml": "creation_rules: [{encrypted_regex: ^stringData$, " + rule + "}]"})
	return testenv.Output(t, dir, env, "sops", "encrypt", "a.yaml")
}

// wantDecrypted asks a sidecar, for a project.
func wantDecrypted(t *testing.T, s *sidecar.Server, project, encrypted string) {
	t.Helper()
	manifests, err := s.Generate(t.Context(), inProject(project, encrypted))
	testenv.Must(t, err)
	wantLeaf(t, parseObjects(t, strings.Join(manifests, "")), "Secret/db", ".stringData.password", `"tangerine-42"`)
}

func inProject(project, manifest string) sidecar.App {
	return sidecar.Files(map[string]string{"app/a.yaml": manifest}).With("ARGOCD_APP_PROJECT_NAME", project)
}

func onLaptop(t *testing.T, env []string, manifest string, flags ...string) (objects, error) {
	dir := testenv.Write(t, t.TempDir(), map[string]string{"a.yaml": manifest})
	return renderWith(t, dir, append(testenv.Isolated(t), env...), append([]string{testenv.Binary(t), "generate"}, flags...)...)
}

func TestPGPKeys(t *testing.T) {
	testenv.Need(t, "gpg", "gpgconf")
	home := []string{"GNUPGHOME=" + socketDir(t)}
	t.Cleanup(func() { testenv.Run(t, "", home, "gpgconf", "--kill", "all") })
	gpg := func(passphrase string, args ...string) string {
		return testenv.Output(t, "", home, append([]string{"gpg", "--batch", "--pinentry-mode=loopback", "--passphrase=" + passphrase}, args...)...)
	}
	fingerprint := func(name string) string {
		return regexp.MustCompile(`[0-9A-F]{40}`).FindString(gpg("", "--fingerprint", "--with-colons", name))
	}
	gpg("", "--quick-generate-key", "rsa", "rsa2048", "cert,encr")
	gpg("", "--quick-generate-key", "curve", "future-default", "default")
	gpg("words", "--quick-generate-key", "locked", "future-default", "default")
	policy := testenv.Write(t, t.TempDir(), map[string]string{
		"rsa.asc": gpg("", "--export-secret-keys", "--armor", "rsa"), "curve.gpg": gpg("", "--export-secret-keys", "curve"),
		"locked.asc":  gpg("words", "--export-secret-keys", "--armor", "locked"),
		"policy.yaml": "projects: {both: {pgpKeys: [rsa.asc, curve.gpg]}, one: {pgpKeys: [rsa.asc]}, locked: {pgpKeys: [locked.asc]}}",
	})
	// With no PATH, the sidecar has neither gpg nor sops.
	s := sidecar.Start(t, "SLIPWAY_POLICY="+policy+"/policy.yaml", "PATH=")
	forCurve := encryptedWith(t, home, "pgp: "+fingerprint("curve"))
	forGroups := encryptedWith(t, home, fmt.Sprintf("key_groups: [pgp: [%s], pgp: [%s]]", fingerprint("rsa"), fingerprint("curve")))
	wantDecrypted(t, s, "one", encryptedWith(t, home, "pgp: "+fingerprint("rsa")))
	wantDecrypted(t, s, "both", forCurve)
	wantDecrypted(t, s, "both", forGroups)
	s.WantError(t, inProject("one", forCurve), "app/a.yaml", fingerprint("curve"), "pgpKeys in SLIPWAY_POLICY")
	s.WantError(t, inProject("one", forGroups), "needs 2 of its SOPS key groups, and 1 opened")
	s.WantError(t, inProject("locked", encryptedWith(t, home, "pgp: "+fingerprint("locked"))), "without a passphrase")

	got, err := onLaptop(t, home, forGroups)
	testenv.Must(t, err)
	wantLeaf(t, got, "Secret/db", ".stringData.password", `"tangerine-42"`)
}

// startVault returns the variables of a real Vault's client. The first is VAULT_ADDR.
func startVault(t *testing.T) (env []string) {
	testenv.Need(t, "vault")
	address, _ := remote.Daemon(t, func(address string) []string {
		return []string{"env", "HOME=" + t.TempDir(), "vault", "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=test-token", "-dev-listen-address=" + address}
	})
	env = []string{"VAULT_ADDR=http://" + address, "VAULT_TOKEN=test-token", "HOME=" + t.TempDir()}
	sidecar.Eventually(t, "Vault to be unsealed", func() bool { return testenv.Run(t, "", env, "vault", "secrets", "enable", "transit").Status == 0 })
	return env
}

func TestVaultKeys(t *testing.T) {
	env := startVault(t)
	vault := strings.TrimPrefix(env[0], "VAULT_ADDR=")
	policy := testenv.Write(t, t.TempDir(), map[string]string{"key.txt": readFile(t, exampleKey()), "policy.yaml": fmt.Sprintf(`projects:
  shop: {sopsKeys: ["%[1]s/v1/transit/keys/shop-*"], sopsEnv: [VAULT_*], ageKeys: [key.txt]}
  tokenless: {sopsKeys: ["%[1]s/*"]}`, vault)})
	s := sidecar.Start(t, "SLIPWAY_POLICY="+policy+"/policy.yaml", "VAULT_TOKEN=test-token")
	key := vault + "/v1/transit/keys/shop-a"
	forShop := encryptedWith(t, env, "hc_vault_transit_uri: '"+key+"'")
	wantDecrypted(t, s, "shop", forShop)
	recipient := regexp.MustCompile(`age1\w+`).FindString(readFile(t, example("sops/database.yaml")))
	wantDecrypted(t, s, "shop", encryptedWith(t, env, fmt.Sprintf("key_groups: [hc_vault: ['%s'], age: [%s]]", key, recipient)))
	s.WantError(t, inProject("other", forShop), key, "sopsKeys in SLIPWAY_POLICY")
	s.WantError(t, inProject("tokenless", forShop), "sops: exit status")
	s.WantError(t, inProject("shop", encryptedWith(t, env, "hc_vault_transit_uri: '"+vault+"/v1/transit/keys/blog'")), "sopsKeys")

	// A file that names another server, alone or before the allowed one, sends it nothing.
	other := remote.Start(t, remote.Options{})
	s.WantError(t, inProject("shop", strings.ReplaceAll(forShop, vault, other.URL)), "sopsKeys")
	both := encryptedWith(t, env, fmt.Sprintf("hc_vault_transit_uri: '%s,%[1]sb'", key))
	wantDecrypted(t, s, "shop", strings.Replace(both, vault, other.URL, 1))
	_, err := onLaptop(t, env, strings.ReplaceAll(forShop, vault, other.URL))
	wantError(t, err, other.URL+" is not VAULT_ADDR")
	_, err = onLaptop(t, env, strings.Replace(both, vault, other.URL, 1))
	testenv.Must(t, err)
	if requests := other.Requests(); len(requests) > 0 {
		t.Errorf("the other server got %q", requests)
	}

	got, err := onLaptop(t, env, forShop)
	testenv.Must(t, err)
	wantLeaf(t, got, "Secret/db", ".stringData.password", `"tangerine-42"`)
	_, err = onLaptop(t, env, forShop, "--offline")
	wantError(t, err, "--offline forbids")
}
