package e2e

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// startGitOverSSH serves one repository on loopback. It returns its URL, and a
// directory with the client's key and Argo CD's ssh_known_hosts.
func startGitOverSSH(t *testing.T, repo string) (url, client string) {
	t.Helper()
	testenv.Need(t, "sshd", "ssh-keygen")
	sshd, err := exec.LookPath("sshd")
	testenv.Must(t, err)
	me, err := user.Current()
	testenv.Must(t, err)
	if os.Geteuid() == 0 {
		testenv.Must(t, os.MkdirAll("/run/sshd", 0o755)) // As root, sshd will not start without it.
	}
	keys, port := t.TempDir(), freePort(t)
	for _, name := range []string{"host", "client"} {
		testenv.Output(t, keys, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
	}
	startProcess(t, "tcp", "127.0.0.1:"+port, nil, sshd, "-D", "-e", "-f", os.DevNull, "-h", filepath.Join(keys, "host"),
		"-o", "ListenAddress=127.0.0.1:"+port, "-o", "AuthorizedKeysFile="+filepath.Join(keys, "client.pub"),
		"-o", "ForceCommand=git-upload-pack "+repo, "-o", "DisableForwarding=yes",
		"-o", "AuthenticationMethods=publickey", "-o", "StrictModes=no", "-o", "PidFile=none")
	return "ssh://" + me.Username + "@127.0.0.1:" + port + repo, testenv.Write(t, openDir(t), map[string]string{
		"key":             readFile(t, filepath.Join(keys, "client")),
		"ssh_known_hosts": "[127.0.0.1]:" + port + " " + readFile(t, filepath.Join(keys, "host.pub")),
	})
}

func TestImageGitOverSSH(t *testing.T) {
	image := imageName(t)
	url, client := startGitOverSSH(t, newRepo(t, map[string]string{"app.yaml": testenv.ConfigMap("cloned")}))
	clone := `if grep ":$(id -u):" /etc/passwd; then exit 1; fi
		install -m 600 /app/config/ssh/key /tmp/key
		GIT_SSH_COMMAND='ssh -i /tmp/key -o BatchMode=yes' env -u HOME git clone -q ` + url + ` /tmp/clone
		cat /tmp/clone/app.yaml`
	mount := []string{"--volume", client + ":/app/config/ssh:ro"}

	for name, image := range map[string]string{"default": image, "slim": image + "-slim"} {
		t.Run(name, func(t *testing.T) {
			got := container{image, openShiftUser, mount}.output(t, clone)
			wantSame(t, parseObjects(t, got), parseObjects(t, testenv.ConfigMap("cloned")))
		})
	}
	t.Run("under the stock server", func(t *testing.T) {
		config := testenv.Write(t, openDir(t), map[string]string{"plugin.yaml": "kind: ConfigManagementPlugin\nmetadata: {name: slipway}\n" +
			"spec: {generate: {command: [sh, -ec, " + strconv.Quote(clone) + "]}}\n"})
		c := container{image, openShiftUser, mount}.with(stockMount(t)...).with("--volume", config+":/home/argocd/cmp-server/config:ro")
		sidecar.Connect(t, c.serve(t, stockServer)+"/slipway.sock").Want(t, packedExample(t, "kustomize", "prod"), "cloned")
	})
}
