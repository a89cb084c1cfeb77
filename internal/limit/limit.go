// Package limit holds the operator's limits on one render, and words the
// refusal when one is passed.
package limit

import (
	"errors"
	"fmt"
)

// The variables that set the limits.
const (
	MemoryVariable         = "SLIPWAY_MEMORY_LIMIT"
	OutputVariable         = "SLIPWAY_MAX_OUTPUT_SIZE"
	YAMLDepthVariable      = "SLIPWAY_MAX_YAML_DEPTH"
	YAMLAliasVariable      = "SLIPWAY_MAX_YAML_ALIAS_SIZE"
	BuildLogVariable       = "SLIPWAY_MAX_BUILD_LOG"
	BuildDiskVariable      = "SLIPWAY_MAX_BUILD_DISK"
	BuildProcessesVariable = "SLIPWAY_MAX_BUILD_PROCESSES"
	DownloadVariable       = "SLIPWAY_MAX_DOWNLOAD_SIZE"
)

// Limits bound one render. Zero means no limit.
type Limits struct {
	// Memory is for the worker, and again for all the processes of its build.
	Memory Size
	// Output is for the manifests, as JSON.
	Output    Size
	YAMLDepth int
	// YAMLAliases is for what the aliases in one file expand to.
	YAMLAliases Size
	BuildLog    Size
	BuildDisk   Size
	// BuildProcesses counts threads too.
	BuildProcesses int
	// Download is for each one, compressed.
	Download Size
}

// Defaults are well above what real apps need.
var Defaults = Limits{
	Memory: 1 << 30, Output: 100 << 20, YAMLDepth: 200, YAMLAliases: 32 << 20,
	BuildLog: 64 << 20, BuildDisk: 4 << 30, BuildProcesses: 512, Download: 256 << 20,
}

// Read returns the limits that this process's environment sets.
func Read() (Limits, error) {
	l := Defaults
	err := errors.Join(
		FromEnv(MemoryVariable, &l.Memory, parseMemory),
		FromEnv(OutputVariable, &l.Output, ParseSize),
		FromEnv(YAMLDepthVariable, &l.YAMLDepth, ParseCount),
		FromEnv(YAMLAliasVariable, &l.YAMLAliases, ParseSize),
		FromEnv(DownloadVariable, &l.Download, ParseSize),
		FromEnv(BuildLogVariable, &l.BuildLog, ParseSize),
		FromEnv(BuildDiskVariable, &l.BuildDisk, ParseSize),
		FromEnv(BuildProcessesVariable, &l.BuildProcesses, ParseCount),
	)
	return l, err
}

// leastMemory is about what a worker needs to start.
const leastMemory Size = 8 << 20

func parseMemory(text string) (Size, error) {
	size, err := ParseSize(text)
	if err == nil && size > 0 && size < leastMemory {
		err = fmt.Errorf("%q is %d bytes, which no render fits in; give a unit, as in 512Mi", text, size)
	}
	return size, err
}

// Over reports whether used passes a limit.
func Over[T Size | int](used, limit T) bool { return limit > 0 && used > limit }

// Exceeded words a refusal: what is over which limit, and how to raise it.
func Exceeded[T Size | int](what string, limit T, variable string) error {
	return fmt.Errorf("%s is over the limit of %v; raise it with %s", what, limit, variable)
}
