package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/slipway/slipway/internal/repo"
)

// systemPaths is what ordinary tools read. /etc is listed piece by piece,
// because operators mount secrets there.
var systemPaths = []string{
	"/bin", "/sbin", "/usr", "/lib", "/lib32", "/lib64", "/nix/store",
	"/etc/alternatives", "/etc/autom4te.cfg", "/etc/ca-certificates", "/etc/crypto-policies", "/etc/gai.conf", "/etc/group",
	"/etc/host.conf", "/etc/hosts", "/etc/ld.so.cache", "/etc/ld-musl-aarch64.path", "/etc/ld-musl-x86_64.path", "/etc/locale.alias", "/etc/localtime",
	"/etc/mime.types", "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/perl", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
	"/etc/protocols", "/etc/resolv.conf", "/etc/services", "/etc/ssl/cert.pem", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/terminfo",
	"/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/filesystems", "/proc/loadavg", "/proc/meminfo", "/proc/stat",
	"/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage",
}

// sinks may be written too.
var sinks = []string{"/dev/null", "/dev/zero", "/dev/full"}

// alwaysProtected is where Kubernetes and Argo CD keep tokens and sockets. A pod's containers
// share /dev/shm, where the repo-server writes a repository's SSH or TLS key while it uses the key.
var alwaysProtected = []string{"/var/run/secrets", "/run/secrets", "/home/argocd/cmp-server", "/dev/shm"}

// WithPrograms returns the Config with the programs of a PATH opened to builds: its
// directories and, beside each bin, those where programs keep their parts.
//
// A home directory holds private data under the same names, such as ~/.local/share.
// So there, only a directory that PATH or Read names is opened.
func (c Config) WithPrograms(searchPath string) Config {
	home := homeDir()
	inHome := func(dir string) bool {
		return home != "" && slices.ContainsFunc(resolveAll([]string{dir}), func(dir string) bool { return contains(home, dir) })
	}
	coversHome := func(dir string) bool {
		return home != "" && slices.ContainsFunc(resolveAll([]string{dir}), func(dir string) bool { return contains(dir, home) })
	}
	if home != "" && !slices.ContainsFunc(c.Read, coversHome) {
		c.Protect = slices.Concat(c.Protect, []string{home}) // It may lie within a system directory.
	}
	c.Read = slices.Clone(c.Read)
	for _, dir := range filepath.SplitList(searchPath) {
		c.Read = append(c.Read, dir)
		if filepath.Base(dir) != "bin" {
			continue
		}
		for _, name := range []string{"lib", "lib64", "libexec", "share"} {
			if sibling := filepath.Join(filepath.Dir(filepath.Clean(dir)), name); !inHome(sibling) {
				c.Read = append(c.Read, sibling)
			}
		}
	}
	return c
}

// homeDir returns the user's home directory with links followed, or "". A container's user may have / or /bin for one.
func homeDir() string {
	home, _ := os.UserHomeDir()
	resolved := resolveAll([]string{home})
	isSystem := func(dir string) bool { return dir == "/" || slices.Contains(resolveAll(systemPaths), dir) }
	if len(resolved) == 0 || isSystem(resolved[0]) {
		return ""
	}
	return resolved[0]
}

// contains reports whether name is the absolute directory dir, or lies below it.
func contains(dir, name string) bool { return dir == "/" || repo.Within(dir, name) }

// readable returns the paths to grant. Landlock has no rule that denies, so a
// directory with something protected in it is replaced by its other entries.
func (c Config) readable() []string {
	protected := resolveAll(slices.Concat(alwaysProtected, c.Protect))
	var granted []string
	var grant func(name string)
	grant = func(name string) {
		switch {
		case slices.Contains(protected, name):
		case !slices.ContainsFunc(protected, func(p string) bool { return contains(name, p) }):
			granted = append(granted, name)
		default:
			entries, _ := os.ReadDir(name)
			for _, e := range entries {
				if e.Type()&os.ModeSymlink == 0 {
					grant(filepath.Join(name, e.Name()))
				}
			}
		}
	}
	for _, name := range resolveAll(slices.Concat(systemPaths, c.Read)) {
		grant(name)
	}
	return granted
}

// resolveAll follows links. Of a path that does not exist yet, such as a cache,
// it follows those in the part that does.
func resolveAll(names []string) []string {
	var resolved []string
	for _, name := range names {
		for rest := ""; filepath.IsAbs(name); name, rest = filepath.Dir(name), filepath.Join(filepath.Base(name), rest) {
			if dir, err := filepath.EvalSymlinks(name); err == nil {
				resolved = append(resolved, filepath.Join(dir, rest))
				break
			}
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

// RemoveAll removes a directory even if a build made parts of it read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, d fs.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what still fails.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
