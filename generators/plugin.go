package generators

import (
	"context"

	"github.com/slipway/slipway/internal/settings"
)

// Plugin is a ConfigManagementPlugin that slipway hosts. The zero value is slipway itself.
type Plugin struct {
	// Name is what an Application calls it, with its version.
	Name string
	// Init and Generate are its commands. Without Generate, slipway renders the app in place.
	Init, Generate []string
	// Defaults are the weakest settings of such an app, in the form of --param.
	Defaults []string

	// An app is the plugin's if FileName or Glob matches, or if Find prints anything.
	FileName, Glob string
	Find           []string
	// The form is what Dynamic prints, and then Static.
	Dynamic []string
	Static  []settings.Field

	// Network, Read and Env open the sandbox. Env holds NAME=VALUE.
	Network   bool
	Read, Env []string
	// FromBranch means that a branch under review wrote the commands, so they count as a build of its repository.
	FromBranch bool
}

// Hosted reports whether the plugin's own commands make the manifests.
func (p Plugin) Hosted() bool { return len(p.Generate) > 0 }

// Discovers reports whether it has a rule by which it takes apps.
func (p Plugin) Discovers() bool { return p.FileName+p.Glob != "" || len(p.Find) > 0 }

// Runner is a generator that can run a Plugin's other commands.
type Runner interface {
	// Output returns what a command prints in the app's directory.
	Output(ctx context.Context, in *Input, argv []string) ([]byte, error)
}
