package server_test

import (
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestGitOverSSH(t *testing.T) {
	const sshd = "/usr/sbin/sshd"
	testenv.Need(t, sshd, "ssh", "ssh-keygen")
	if _, err := os.Stat("/run/sshd"); err != nil && os.Getuid() == 0 {
		t.Skip("sshd needs the directory /run/sshd when it runs as root")
	}
	dir := t.TempDir()
	key := func(name string) (private, public string) {
		testenv.Output(t, dir, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name)
		return testenv.Output(t, dir, nil, "cat", name), testenv.Output(t, dir, nil, "cat", name+".pub")
	}
	_, hostKey := key("host")
	private, _ := key("user")
	stranger, strangerPublic := key("stranger")
	address, _ := remote.Daemon(t, func(address string) []string {
		return []string{sshd, "-D", "-f", os.DevNull, "-h", dir + "/host", "-o", "ListenAddress=" + address, "-o", "AuthorizedKeysFile=" + dir + "/user.pub",
			"-o", "StrictModes=no", "-o", "PidFile=none", "-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no"}
	})
	remote.Commit(t, dir+"/r.git", base("a"))
	me, err := user.Current()
	testenv.Must(t, err)
	_, port, _ := net.SplitHostPort(address)
	url := fmt.Sprintf("ssh://%s@%s%s/r.git", me.Username, address, dir)
	const policy = `projects: {default: {credentials: [right]}, stranger: {credentials: [wrong]}, "*": {hosts: [127.0.0.1]}}`
	secrets := files{"right/url": url, "right/sshPrivateKey": private, "wrong/url": url, "wrong/sshPrivateKey": stranger, "ssh_known_hosts": "[127.0.0.1]:" + port + " " + hostKey}

	s, app := withPolicy(t, policy, secrets), withBase(url+"//base?ref=main")
	s.Want(t, app, "a")
	s.WantError(t, inProject(app, "stranger"), "127.0.0.1 refused the login")
	s.WantError(t, inProject(app, "none"), "127.0.0.1 wants a login")
	// This is how Argo CD provides the key of the app's own repository.
	s.Want(t, inProject(app, "none").With("ARGOCD_APP_SOURCE_REPO_URL", url).With("GIT_SSH_COMMAND", "ssh -i "+dir+"/user"), "a")
	s.Settle()

	// A mirror needs no policy. Discovery keeps the key, whose file the repo-server removes after each request.
	known := "ARGOCD_SSH_DATA_PATH=" + testenv.Write(t, t.TempDir(), secrets)
	mirrored := sidecar.New(t, known).Run("slipway", "--discover")
	keyFile := filepath.Join(t.TempDir(), "key")
	testenv.Must(t, os.WriteFile(keyFile, []byte(private), 0o600))
	newCommit := func() sidecar.App { return sidecar.Marker(url, remote.Commit(t, dir+"/r.git", nil)).At("base") }
	mirrored.Want(t, newCommit().With("GIT_SSH_COMMAND", "ssh -i "+keyFile), "a")
	testenv.Must(t, os.Remove(keyFile))
	wantMatch(t, mirrored.Client, newCommit(), false)

	secrets["ssh_known_hosts"] = "[127.0.0.1]:" + port + " " + strangerPublic
	withPolicy(t, policy, secrets).WantError(t, app, "SSH key of 127.0.0.1 is unknown or has changed")
}
