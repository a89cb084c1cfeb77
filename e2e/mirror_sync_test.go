package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
)

// privateApplication takes a name, a URL, and the fields of the login.
const privateApplication = `
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {type: git, url: %[2]q, %[3]s}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {}}
  source: {repoURL: %[2]q, path: app, plugin: {name: slipway}}
`

const sshd = "/usr/sbin/sshd"

// sshServer is a running sshd, which admits only the user git with privateKey.
type sshServer struct{ address, privateKey, knownHost string }

// startSSHServer needs inOwnNetwork. The root of that namespace cannot change to another
// user, as sshd would. So sshd runs as an ordinary user, which only its own /etc/passwd has.
func startSSHServer(t *testing.T) sshServer {
	dir := t.TempDir()
	testenv.Write(t, dir, map[string]string{"passwd": "git:*:1000:1000::" + dir + ":/bin/sh\n"})
	for _, name := range []string{"host", "user"} {
		testenv.Output(t, dir, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
	}
	address, _ := remote.Daemon(t, func(address string) []string {
		return []string{
			"unshare", "--mount", "sh", "-ec", `mount --bind "$0" /etc/passwd; exec "$@"`, dir + "/passwd",
			"unshare", "--map-user=1000", "--map-group=1000",
			sshd, "-D", "-f", os.DevNull, "-h", dir + "/host", "-o", "ListenAddress=" + address,
			"-o", "AuthorizedKeysFile=" + dir + "/user.pub", "-o", "StrictModes=no",
			"-o", "PidFile=none", "-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no",
		}
	})
	host, port, err := net.SplitHostPort(address)
	testenv.Must(t, err)
	return sshServer{address, readFile(t, dir+"/user"), fmt.Sprintf("[%s]:%s %s", host, port, readFile(t, dir+"/host.pub"))}
}

// wantingClientCertificate serves a server's repositories at another address, and returns that with the fields of a login.
func wantingClientCertificate(t *testing.T, web *remote.Server) (url, login string) {
	front := httptest.NewUnstartedServer(web.Config.Handler)
	front.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	front.StartTLS()
	t.Cleanup(front.Close)
	// Any certificate will do, so the client shows the server's own.
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	testenv.Must(t, err)
	return front.URL, fmt.Sprintf("tlsClientCertData: %q, tlsClientCertKey: %q",
		web.Authority(), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

// The sidecar has no policy, so the mirror can log in only with Argo CD's Secret for the repository.
func TestMirrorSync(t *testing.T) {
	argocdBin(t)
	argocdManifests(t, "")
	testenv.Need(t, "redis-server", sshd, "ssh", "ssh-keygen")
	if !inOwnNetwork(t) {
		return
	}
	web, ssh := remote.Start(t, remote.Options{TLS: true, Login: true}), startSSHServer(t)
	trusted := testenv.Write(t, t.TempDir(), map[string]string{"tls/127.0.0.1": web.Authority(), "ssh/ssh_known_hosts": ssh.knownHost})
	mounted := []string{"ARGOCD_TLS_DATA_PATH=" + trusted + "/tls", "ARGOCD_SSH_DATA_PATH=" + trusted + "/ssh"}
	c := startCluster(t)
	server := serveMonorepo(t, startController(t, c, append(monorepoVariables(t), mounted...)...), nil, mounted...)

	const password = "username: user, password: " + remote.Password
	mutualURL, certificate := wantingClientCertificate(t, web)
	for name, repository := range map[string]struct{ base, login string }{
		"https":      {web.URL, password},
		"mutual-tls": {mutualURL, password + ", " + certificate},
		"ssh":        {"ssh://git@" + ssh.address + web.Dir, fmt.Sprintf("sshPrivateKey: %q", ssh.privateKey)},
	} {
		t.Run(name, func(t *testing.T) {
			for _, version := range []string{"first", "second"} {
				manifest := testenv.ConfigMap(name) + "data: {version: " + version + "}"
				revision := web.Commit(name+".git", map[string]string{"app/a.yaml": manifest})
				c.kubectl(t, applying(t, fmt.Sprintf(privateApplication, name, repository.base+"/"+name+".git", repository.login))...)
				c.await(t, name, "Synced "+revision+" Succeeded")
				got := c.kubectl(t, "get", "configmap/"+name, "--namespace", "default", "-o", "jsonpath={.data.version}")
				if got != version {
					t.Errorf("the cluster has the %s version, want the %s", got, version)
				}
			}
		})
	}
	wantFromMirror(t, server, 6)
}
