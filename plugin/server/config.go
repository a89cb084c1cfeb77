package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/argocd"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
	"github.com/slipway/slipway/internal/policy"
)

// DefaultConfigDir is where the stock server looks for plugin.yaml.
const DefaultConfigDir = "/home/argocd/cmp-server/config"

const defaultSocketDir = "/home/argocd/cmp-server/plugins"

// Identity is how the repo-server knows the plugin.
type Identity struct {
	// Name is what an Application calls the plugin, and names the socket.
	Name     string
	Discover bool
	// ProvideGitCreds asks the repo-server for the login of each app's repository.
	ProvideGitCreds bool
}

// ReadIdentity takes what the stock server would from a plugin.yaml in dir,
// if there is one. Its commands play no part.
func ReadIdentity(dir string) (Identity, error) {
	name := filepath.Join(dir, "plugin.yaml")
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Identity{}, err
	}
	var file struct {
		Metadata struct{ Name string }
		Spec     struct {
			Version         string
			ProvideGitCreds bool
			Discover        struct {
				FileName string
				Find     struct {
					Glob    string
					Command []string
				}
			}
		}
	}
	if err := yaml.Unmarshal(manifest.Clean(data), &file); err != nil {
		return Identity{}, fmt.Errorf("%s: %w", name, err)
	}
	rule := file.Spec.Discover
	id := Identity{Name: cmp.Or(file.Metadata.Name, "slipway"), Discover: rule.FileName+rule.Find.Glob != "" || len(rule.Find.Command) > 0}
	id.ProvideGitCreds = file.Spec.ProvideGitCreds
	if file.Spec.Version != "" {
		id.Name += "-" + file.Spec.Version
	}
	return id, nil
}

// Socket returns the path of the plugin's socket.
func (id Identity) Socket() (string, error) {
	if id.Name == "" || strings.Contains(id.Name, "/") {
		return "", fmt.Errorf("%q cannot be a plugin's name", id.Name)
	}
	return filepath.Abs(filepath.Join(cmp.Or(os.Getenv("ARGOCD_PLUGINSOCKFILEPATH"), defaultSocketDir), id.Name+".sock"))
}

// Config is how a server runs.
type Config struct {
	Identity
	// Plugins each get a socket too.
	Plugins []argocd.Plugin
	Policy  policy.Policy
	WorkDir string
	Workers int
	// Background is how many renders may go on after Argo CD's deadline.
	Background int
	// Redis, if set, is the cache that all replicas share.
	Redis *cache.Redis
	// MetricsAddress, if set, is where Prometheus metrics are served.
	MetricsAddress string

	// ArchiveMemory is how much of the repositories in flight is kept in memory.
	ArchiveMemory limit.Size
	ArchiveSize   limit.Size
	ArchiveFiles  int
	// ReplyMemory bounds the results in flight.
	ReplyMemory limit.Size
	// MirrorSize bounds the disk space of the mirrors.
	MirrorSize limit.Size
	// Submodules says whether the repo-server checks out submodules.
	Submodules bool

	maxMessageMB int
	minKeepalive time.Duration
}

// allPlugins adds slipway itself, unless one of the others has its name.
func (c Config) allPlugins() []argocd.Plugin {
	if slices.ContainsFunc(c.Plugins, func(p argocd.Plugin) bool { return p.Name == c.Name }) {
		return c.Plugins
	}
	own := argocd.Plugin{Discovery: c.Discover, ProvideGitCreds: c.ProvideGitCreds}
	own.Name = c.Name
	return append([]argocd.Plugin{own}, c.Plugins...)
}

// ConfigFromEnv reads the operator's variables, and those of the stock server.
func ConfigFromEnv() (Config, error) {
	allowed, err := policy.ForServer()
	c := Config{
		Policy: allowed, WorkDir: os.Getenv("ARGOCD_CMP_WORKDIR"),
		// Few enough that their memory limits fit a container on a large node.
		Workers:       min(max(runtime.GOMAXPROCS(0), 2), 4),
		ArchiveMemory: 128 << 20, ArchiveSize: 4 << 30, ArchiveFiles: 500_000, ReplyMemory: 64 << 20,
		// Argo CD takes every value but "false" for its default.
		MirrorSize: 2 << 30, Submodules: !strings.EqualFold(os.Getenv("ARGOCD_GIT_MODULES_ENABLED"), "false"),
		maxMessageMB: 100, minKeepalive: 10 * time.Second,
	}
	err = errors.Join(err,
		limit.FromEnv("SLIPWAY_WORKERS", &c.Workers, limit.ParseCount),
		limit.FromEnv("SLIPWAY_ARCHIVE_MEMORY", &c.ArchiveMemory, limit.ParseSize),
		limit.FromEnv("SLIPWAY_MAX_ARCHIVE_SIZE", &c.ArchiveSize, limit.ParseSize),
		limit.FromEnv("SLIPWAY_MAX_ARCHIVE_FILES", &c.ArchiveFiles, limit.ParseCount),
		limit.FromEnv("SLIPWAY_REPLY_MEMORY", &c.ReplyMemory, limit.ParseSize),
		limit.FromEnv("SLIPWAY_MIRROR_SIZE", &c.MirrorSize, limit.ParseSize),
		limit.FromEnv("ARGOCD_GRPC_MAX_SIZE_MB", &c.maxMessageMB, limit.ParseCount),
		limit.FromEnv("ARGOCD_GRPC_KEEP_ALIVE_MIN", &c.minKeepalive, limit.ParseDuration),
	)
	if c.Workers == 0 {
		err = errors.Join(err, errors.New("SLIPWAY_WORKERS: must be at least 1"))
	}
	c.Background = max(1, c.Workers/2)
	var redisErr error
	c.Redis, redisErr = cache.RedisFromEnv()
	err = errors.Join(err, redisErr, limit.FromEnv("SLIPWAY_BACKGROUND_RENDERS", &c.Background, limit.ParseCount))
	return c, err
}
