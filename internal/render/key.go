package render

import (
	"fmt"
	"io"
	"maps"
	"os"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/cache"
	"github.com/slipway/slipway/internal/policy"
	"github.com/slipway/slipway/internal/sandbox"
	"github.com/slipway/slipway/internal/settings"
)

// Key is the hash of the request's App. Two requests with the same Key give the same
// result, provided that they agree on the files and variables that the render reads.
//
// A cache entry lists those variables, so Key leaves out a variable that matters only
// if it is read. A new commit is then a cache hit for an app that never reads its revision.
func (r Request) Key() cache.Key {
	vars, layers := r.variables()
	env := map[string]string{}
	for _, name := range []string{generators.ProjectName, generators.RepoURL, generators.AppName} {
		env[name] = vars[name]
	}
	// Another plugin's variable is an error if it is not read, so its presence matters.
	for _, name := range replaced(generators.NewEnv(vars, r.App.Dialect)) {
		env[generators.PluginEnvPrefix+name] = ""
	}
	// A result that depends on a preview's seed or time is never cached, so all previews share the other results.
	if r.App.Preview.IsSet() {
		r.App.Preview = generators.Preview{Time: 1}
	}
	// A result with secrets is never cached, and only these two parts of Secrecy can change a result without secrets.
	secrecy := r.App.Secrecy
	r.App.Secrecy = Secrecy{Inherited: secrecy.Inherited, Decoys: generators.Decoys{SkipChecks: secrecy.Decoys.SkipChecks}}
	return r.App.hashWith(env, layers)
}

// Identity is Key with every variable that a render could read. It is for results that
// are reused without a check of the variables that they did read.
func (r Request) Identity() cache.Key {
	return r.App.hashWith(r.variables())
}

// hashWith hashes the app with vars and the settings of layers in place of its Env.
func (a App) hashWith(vars map[string]string, layers settings.Layers) cache.Key {
	a.Path = cleanPath(a.Path)
	a.Policy = policy.ForCacheKey(a.Policy, vars[generators.RepoURL])
	a.Env = map[string]string{settings.ParametersVariable: layers.Parameters}
	maps.Copy(a.Env, vars)
	for name, value := range layers.Env {
		a.Env[generators.PluginEnvPrefix+name] = value
	}
	return hash(a)
}

// keyEncoding sorts maps, and keeps the exact bytes of strings. It makes no difference
// between nil and empty, since that difference is lost on the way to a worker.
var keyEncoding = sync.OnceValue(func() cbor.EncMode {
	mode, err := cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NilContainers: cbor.NilContainerAsEmpty}.EncMode()
	if err != nil {
		panic(err) // The options are constants.
	}
	return mode
})

// hash digests every exported field of plain data.
func hash[T any](data T) cache.Key {
	encoded, err := keyEncoding().Marshal(data)
	if err != nil {
		panic(err) // Only a function or a channel cannot be encoded, and a test keeps those out of App.
	}
	return cache.NewKey(string(encoded))
}

// entryKey names one of the app's entries in a cache.
func (r Request) entryKey(entry string) cache.Key {
	return cache.NewKey(binaryID(), string(r.Key()), entry).Of(r.AppName())
}

// The entries that an app has.
const (
	latestRender = "latest render"
	// With two renders kept, comparing two revisions does not evict each one in turn.
	previousRender = "previous render"
	latestRequest  = "latest request"
)

// initKey names what Init leaves for Generate. It includes Root to keep apart
// the stock server's requests, each of which has a directory of its own.
func (r Request) initKey() cache.Key {
	return cache.NewKey(binaryID(), string(r.Identity()), r.Files.Root)
}

// binaryID tells apart two builds of one version, so that neither uses the other's results.
// Copies of a binary have the same ID, as the linker's build ID is among the first bytes.
var binaryID = sync.OnceValue(func() string {
	name, _ := sandbox.RunningBinary()
	head := make([]byte, 32<<10)
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		_, err = io.ReadFull(file, head)
	}
	if err != nil {
		return fmt.Sprint("process ", os.Getpid())
	}
	return string(cache.NewKey(string(head)))
})
