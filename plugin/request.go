// Package plugin renders a directory of a repository into Kubernetes manifests.
//
// Render, with its Request and Result, is slipway's Go API. The package's other
// exported names serve slipway's own commands, and may change.
package plugin

import (
	"github.com/slipway/slipway/internal/repo"
)

// Request says what to render.
type Request struct {
	// Root is the repository's directory.
	Root string
	// Path is the app's directory, relative to the repository's root.
	Path string
	// Env holds the variables that Argo CD gives a plugin, such as
	// ARGOCD_APP_NAME, KUBE_VERSION and ARGOCD_APP_PARAMETERS. Others are ignored.
	Env map[string]string
	// Params are settings in the form of --param: NAME=VALUE or NAME=KEY=VALUE.
	Params []string
	// Policy is what the operator allows. If nil, it comes from PolicyFromEnv.
	Policy *Policy
	// WorkDir is where the work directory goes. The default is os.TempDir.
	WorkDir string
	// Init leaves the result in the work directory, for the next Request that
	// is the same but for Init.
	Init bool
	// Offline forbids network connections.
	Offline bool
	// NoCache renders without reading or writing the render cache, and checks
	// every download that can have moved.
	NoCache bool
	// Observe, if set, follows the work. It may be called from several goroutines.
	Observe func(Event)

	// Frontend is for slipway's own commands. Leave it zero.
	Frontend Frontend
}

// Frontend is what only slipway's own commands know about a request.
type Frontend struct {
	// Files stands in for Root.
	Files repo.Tree
	// Extra holds more files, which no listing shows: values from other repositories.
	Extra map[string][]byte
	// SentPath is the part of the repository that Root holds, if Argo CD sent no more.
	SentPath string
	// Self is the slipway binary. The default is the one on PATH.
	Self string
	// TempDir is scratch space that the caller cleans.
	TempDir string
	// Missed means that Stored has found that there is nothing to use.
	Missed bool
	// DryRun marks one of many renders that no init comes before.
	DryRun bool
	// Native renders as Argo CD would without slipway.
	Native bool
	// Inputs asks for Result.Inputs, and Explain for Result.Explanation too.
	Inputs, Explain bool
}

// Event is a sign of progress. One of its fields is set.
type Event struct {
	// Step names work that has just begun.
	Step string
	// Output is a piece of a build's output, or a Jsonnet trace.
	Output string
	// Progress says how a download is going. A single space means that it has ended.
	Progress string
	// Trouble is a fault of the machine's that the render can do without.
	Trouble string
}

// Result is a complete, checked set of manifests.
type Result struct {
	Manifests []Manifest
	// Generator is the one that made them.
	Generator string
	Warnings  []string
	// Volatile lists why the same input could give another result.
	Volatile []string
	// Reused is true if the work was done earlier.
	Reused bool
	// Decrypted is true if the manifests may hold values that were encrypted.
	Decrypted bool

	// Inputs and Explanation are for slipway's own commands.
	Inputs      *Inputs      `json:"-"`
	Explanation *Explanation `json:"-"`
}

// Manifest is one Kubernetes object.
type Manifest struct {
	// Source is the file it came from, relative to the repository.
	Source string
	// JSON is the object, compact and with sorted keys.
	JSON string
}
