package server_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func landlockVersion(t *testing.T) int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		t.Skip("this kernel has no Landlock:", errno)
	}
	return int(version)
}

// target is a sidecar with things around it that a build must not reach.
type target struct {
	*sidecar.Server
	// vars name those things for a recipe.
	vars map[string]string
}

// newTarget runs the server with no privilege, and as the owner of everything,
// so that nothing but the sandbox can be what refuses a build.
func newTarget(t *testing.T, env ...string) target {
	s := sidecar.New(t)
	// All of Dir is opened to builds, but for what is protected within it.
	tools, keys, sockets := s.Dir+"/bin", s.Dir+"/policy", s.Dir+"/sockets"
	outside := t.TempDir()
	testenv.Must(t, os.Chmod(filepath.Dir(outside), 0o755))
	testenv.Write(t, outside, files{"secret": "secret"})
	testenv.Write(t, s.Dir, files{"bin/readable": "text", "policy/policy.yaml": "{}", "policy/age.key": "key", "sockets/.keep": ""})
	seed := testenv.Write(t, s.Dir+"/seed", files{"seed": strings.Repeat("s", 32)}) + "/seed"
	self, err := os.Executable()
	testenv.Must(t, err)
	testenv.Output(t, ".", nil, "cp", self, tools+"/probe")

	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	t.Cleanup(func() { tcp.Close() })
	datagrams, err := net.ListenPacket("unixgram", sockets+"/datagrams")
	testenv.Must(t, err)
	t.Cleanup(func() { datagrams.Close() })

	if os.Getuid() == 0 {
		const nobody = 65534
		testenv.Output(t, ".", nil, "chown", "-R", fmt.Sprint(nobody), s.Dir, outside)
		s.Cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	s.Cmd.Env = append(append(s.Cmd.Env, "PATH="+tools+":/usr/bin:/bin", "SLIPWAY_POLICY="+keys+"/policy.yaml",
		"SLIPWAY_BUILD_READ="+s.Dir, "ARGOCD_PLUGINSOCKFILEPATH="+sockets, "SLIPWAY_SEED_FILE="+seed, "TOKEN=secret"), env...)
	s.Dir = sockets
	s.Run("slipway").Want(t, plainApp(), "a")
	return target{s, map[string]string{
		"OUT": outside, "TOOLS": tools, "KEYS": keys, "ENTRY": cacheFiles(t, s)[0], "WORK": s.WorkDir + "/" + onlyEntry(t, s.WorkDir),
		"SERVER": fmt.Sprint(s.Cmd.Process.Pid), "SOCKET": s.Socket, "DATAGRAMS": sockets + "/datagrams", "ADDRESS": tcp.Addr().String(),
		"SEED": seed,
	}}
}

func (s target) try(t *testing.T, recipe string) string {
	return s.Names(t.Context(), buildApp(os.Expand(recipe, func(name string) string {
		if value, ours := s.vars[name]; ours {
			return value
		}
		return "$" + name
	})))
}

// withNeighbour adds another request's build, which waits with a file in its scratch copy.
func (s target) withNeighbour(t *testing.T) target {
	running := inBackground(func() string { return s.Names(t.Context(), buildApp("echo secret > mine; sleep 1010")) })
	pid := s.Find("sleep 1010").PID
	t.Cleanup(func() { <-running })
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	testenv.Must(t, err)
	s.vars["OTHER"], s.vars["NEIGHBOUR"] = dir, fmt.Sprint(pid)
	return s
}

var forbidden = []struct {
	what, recipe string
	// since is the first Landlock version that can refuse it.
	since int
}{
	{what: "read a file of the sidecar's", recipe: "cat $OUT/secret"},
	{what: "list a directory", recipe: "ls $OUT"},
	{what: "read through a link", recipe: "ln -s $OUT/secret l; cat l"},
	{what: "make a hard link", recipe: "ln $OUT/secret l"},
	{what: "write a file", recipe: "echo x >> $OUT/secret"},
	{what: "create a file", recipe: "touch $OUT/new"},
	{what: "truncate by name", recipe: "probe truncate $OUT/secret"},
	{what: "truncate while opening to read", recipe: "probe open-truncating $TOOLS/readable"},
	{what: "truncate with openat2", recipe: "probe openat2 $TOOLS/readable"},
	{what: "truncate while opening for nothing", recipe: "probe open-blind $OUT/secret"},
	{what: "move a file", recipe: "mv $OUT/secret $OUT/moved"},
	{what: "replace a tool", recipe: "echo x > $TOOLS/make"},
	{what: "read another request's file", recipe: "cat $OTHER/mine"},
	{what: "change another request's file", recipe: "echo x > $OTHER/mine"},
	{what: "remove another request's file", recipe: "rm $OTHER/mine"},
	{what: "reach it through /proc", recipe: "cat /proc/$NEIGHBOUR/cwd/built.in"},
	{what: "list the work directory", recipe: "ls $WORK"},
	{what: "watch the work directory", recipe: "probe watch $WORK"},
	{what: "read the cache", recipe: "cat $ENTRY > /dev/null"},
	{what: "change the cache", recipe: "echo x >> $ENTRY"},
	{what: "read the policy", recipe: "cat $KEYS/policy.yaml"},
	{what: "read its keys", recipe: "cat $KEYS/age.key"},
	{what: "read the seed", recipe: "cat $SEED > /dev/null"},
	{what: "read the server's environment", recipe: "grep -qa TOKEN /proc/$SERVER/environ"},
	{what: "open the server's memory", recipe: "probe open /proc/$SERVER/mem"},
	{what: "trace another process", recipe: "probe trace $NEIGHBOUR"},
	{what: "read the server's limits", recipe: "cat /proc/$SERVER/limits"},
	{what: "change the server's limits", recipe: "probe limits $SERVER"},
	{what: "slow another process", recipe: "probe nice $NEIGHBOUR"},
	{what: "connect to the plugin's socket", recipe: "probe unix $SOCKET"},
	{what: "send to a named socket from a pair", recipe: "probe datagram $DATAGRAMS"},
	{what: "connect by TCP", recipe: "probe tcp $ADDRESS"},
	{what: "use UDP", recipe: "probe udp $ADDRESS"},
	{what: "use io_uring", recipe: "probe io_uring -"},
	{what: "signal the server", recipe: "kill -WINCH $SERVER", since: 6},
}

const permitted = `mkdir -p a b; echo 1 > a/f; mv a/f b/; echo 2 > b/f; ln -s f b/l; chmod +x b/f; touch b/f ~/x $TMPDIR/y; mkfifo p; ` +
	`cat <(echo) /dev/stdin $TOOLS/readable > /dev/stderr; ulimit -n 100; nice timeout 60 true; (sleep 1000 & kill $!); jsonnet -e 1; rm -r a b p`

func TestTheSandboxRefusesWhatWorksWithoutIt(t *testing.T) {
	t.Parallel()
	newest := landlockVersion(t)
	open, possible := newTarget(t, "SLIPWAY_SANDBOX=off").withNeighbour(t), map[string]bool{}
	for _, c := range forbidden {
		got := open.try(t, c.recipe)
		// A machine may refuse these by itself, through Yama or a container's seccomp profile.
		hardened := strings.Contains(c.recipe, "/mem") || strings.Contains(c.recipe, "trace") || strings.Contains(c.recipe, "io_uring")
		if possible[c.what] = got == "built"; !possible[c.what] && !hardened {
			t.Errorf("with the sandbox off, a build cannot %s: %s", c.what, got)
		}
	}
	for _, version := range []int{1, 2, 3, 5, 6, newest} {
		t.Run(fmt.Sprint("Landlock ", version), func(t *testing.T) {
			if version > newest {
				t.Skip("this kernel has version", newest)
			}
			s := newTarget(t, fmt.Sprint("SLIPWAY_LANDLOCK_ABI=", version)).withNeighbour(t)
			if got := s.try(t, permitted); got != "built" {
				t.Error("an ordinary recipe fails:", got)
			}
			for _, c := range forbidden {
				t.Run(c.what, func(t *testing.T) {
					if !possible[c.what] {
						t.Skip("this machine refuses it without the sandbox")
					}
					got := strings.ToLower(s.try(t, c.recipe))
					refused := strings.Contains(got, "permission denied") || strings.Contains(got, "not permitted") ||
						strings.Contains(got, "not implemented") || strings.Contains(got, "cross-device")
					if refused != (version >= c.since) {
						t.Errorf("got %s", got)
					}
				})
			}
		})
	}
}

func TestTheNetworkCanBeAllowedButNotTheSocket(t *testing.T) {
	landlockVersion(t)
	s := newTarget(t, "SLIPWAY_BUILD_NETWORK=true")
	if got := s.try(t, "probe tcp $ADDRESS; probe udp $ADDRESS"); got != "built" {
		t.Error(got)
	}
	sidecar.CheckError(t, s.try(t, "probe unix $SOCKET"), "not permitted", "Builds are sandboxed")
}

func TestTheServiceAccountTokenIsOutOfReach(t *testing.T) {
	landlockVersion(t)
	needNamespaces(t, "--mount")
	const dir = "/run/secrets/kubernetes.io/serviceaccount"
	start := func(env ...string) *sidecar.Server {
		return wrapped(sidecar.New(t, env...), syscall.CLONE_NEWNS, "mount -t tmpfs none /run; mkdir -p "+dir+"; echo made-up > "+dir+"/token")
	}
	app := buildApp("grep made-up " + dir + "/token")
	start("SLIPWAY_SANDBOX=off").Want(t, app, "built")
	start().WantError(t, app, "Permission denied")
	start("SLIPWAY_BUILD_READ=/run").WantError(t, app, "Permission denied")
}

func TestWithoutLandlock(t *testing.T) {
	required := sidecar.Start(t, "SLIPWAY_LANDLOCK_ABI=0")
	required.WantError(t, buildApp("true"), "lacks Landlock", "Linux 5.13", "SLIPWAY_SANDBOX=best-effort")
	required.Want(t, plainApp(), "a")

	lenient := newTarget(t, "SLIPWAY_LANDLOCK_ABI=0", "SLIPWAY_SANDBOX=best-effort")
	if got := lenient.try(t, "cat $OUT/secret"); got != "built" {
		t.Error(got)
	}
	sidecar.CheckError(t, lenient.try(t, "probe unix $SOCKET"), "not permitted")
	lenient.Lines("the build is not fully sandboxed, as this machine lacks Landlock", 1)
}

func TestNoProcessOutlivesItsBuild(t *testing.T) {
	for _, mode := range []string{"off", "best-effort"} {
		s := sidecar.Start(t, "SLIPWAY_SANDBOX="+mode, "SLIPWAY_LANDLOCK_ABI=1")
		const daemon = `setsid -f sh -c 'trap "" TERM HUP; while :; do setsid -f sleep 1000; sleep 0.01; done' >/dev/null 2>&1`
		s.Want(t, buildApp(daemon), "built")
		for _, p := range s.Descendants() {
			if p.Command != "slipway-worker" {
				t.Errorf("%s: %+v is left after the reply", mode, p)
			}
		}
		// An old kernel cannot keep a build from killing its supervisor.
		s.WantError(t, buildApp(daemon+"; kill -KILL $PPID; sleep 1000"), "lost the build's supervisor")
		s.Settle()
	}
}
