package policy

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/sandbox"
)

const (
	defaultTimeout = 5 * time.Minute
	// stockServerTimeout is the default under Argo CD's own plugin server, which
	// does not tell its commands the deadline: 60 s, unless it was raised.
	stockServerTimeout       = 50 * time.Second
	defaultCacheSize         = 256 << 20
	defaultDownloadCacheSize = 1 << 30
	defaultVersionCheck      = 5 * time.Minute
)

// FromEnv reads the policy from this process's environment. It is
// enforced if ARGOCD_APP_NAME is set there.
func FromEnv() (Policy, error) {
	if _, inSidecar := os.LookupEnv(generators.AppName); inSidecar {
		return readPolicy(Policy{Enforced: true, Timeout: stockServerTimeout})
	}
	cacheDir, _ := os.UserCacheDir() // With no home, the default does.
	return readPolicy(Policy{Timeout: defaultTimeout, CacheDir: cacheDir})
}

// ForServer is FromEnv for `slipway serve`, where it is always enforced.
func ForServer() (Policy, error) {
	p, err := readPolicy(Policy{Enforced: true, Timeout: defaultTimeout})
	if err == nil {
		// The file is read for each request, but a mistake should stop a rollout.
		_, err = readRules(p.File)
	}
	if err == nil && p.SeedFile != "" {
		_, err = Seed(p)
	}
	return p, err
}

func readPolicy(p Policy) (Policy, error) {
	p.Path, p.CacheSize, p.DownloadCacheSize = os.Getenv("PATH"), defaultCacheSize, defaultDownloadCacheSize
	p.AllowBuild = strings.Fields(strings.ReplaceAll(os.Getenv("SLIPWAY_ALLOW_BUILD"), ",", " "))
	p.VersionCheckInterval = defaultVersionCheck
	var err error
	p.Limits, err = limit.Read()
	p.Sandbox.Read = filepath.SplitList(os.Getenv("SLIPWAY_BUILD_READ"))
	err = errors.Join(err,
		limit.FromEnv("SLIPWAY_SANDBOX", &p.Sandbox.Mode, sandbox.ParseMode),
		limit.FromEnv("SLIPWAY_BUILD_NETWORK", &p.Sandbox.Network, limit.ParseBool),
		limit.FromEnv("SLIPWAY_LANDLOCK_ABI", &p.Sandbox.HideLandlockFrom, func(text string) (int, error) {
			newest, err := limit.ParseCount(text)
			return newest + 1, err
		}),
		limit.FromEnv("SLIPWAY_TIMEOUT", &p.Timeout, limit.ParseDuration),
		limit.FromEnv("SLIPWAY_CACHE_DIR", &p.CacheDir, func(dir string) (string, error) { return dir, nil }),
		limit.FromEnv("SLIPWAY_CACHE_SIZE", &p.CacheSize, limit.ParseSize),
		limit.FromEnv("SLIPWAY_DOWNLOAD_CACHE_SIZE", &p.DownloadCacheSize, limit.ParseSize),
		limit.FromEnv("SLIPWAY_VERSION_CHECK_INTERVAL", &p.VersionCheckInterval, limit.ParseDuration),
		limit.FromEnv("SLIPWAY_DOWNLOAD_IDLE_TIMEOUT", &p.DownloadIdleTimeout, limit.ParseDuration),
		limit.FromEnv("SLIPWAY_PLAIN_JSONNET", &p.PlainJsonnet, limit.ParseBool),
		limit.FromEnv("SLIPWAY_PLAIN_KUSTOMIZE", &p.PlainKustomize, limit.ParseBool),
		limit.FromEnv(generators.HelmVersionVariable, &p.HelmVersion, generators.ParseHelmVersion),
	)
	p.Sandbox.Protect = []string{os.TempDir(), p.CacheDir, os.Getenv("ARGOCD_CMP_WORKDIR"), os.Getenv("ARGOCD_PLUGINSOCKFILEPATH")}
	if file := os.Getenv(cache.KeyFileVariable); file != "" {
		p.Sandbox.Protect = append(p.Sandbox.Protect, filepath.Dir(file))
	}
	if file := os.Getenv(SeedVariable); file != "" && err == nil {
		p.SeedFile, err = filepath.Abs(file)
	}
	if file := os.Getenv("SLIPWAY_POLICY"); file != "" && err == nil {
		p.File, err = filepath.Abs(file)
	}
	return p, err
}

// Variables returns, as NAME=VALUE, those of this process whose names match one of the patterns.
func Variables(patterns []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok })
	})
}

// Withheld returns the names of this process's variables that have a value and are not among granted, sorted.
func Withheld(granted []string) (names []string) {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" && !slices.Contains(granted, entry) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
