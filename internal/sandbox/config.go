package sandbox

import (
	"fmt"
	"regexp"
	"strings"
)

// Mode says what to do where the kernel cannot confine a build.
type Mode string

// The modes. The zero Mode is BestEffort.
const (
	Required   Mode = "required"
	BestEffort Mode = "best-effort"
	Off        Mode = "off"
)

// ParseMode reads a Mode.
func ParseMode(text string) (Mode, error) {
	switch mode := Mode(strings.ToLower(text)); mode {
	case Required, BestEffort, Off:
		return mode, nil
	}
	return "", fmt.Errorf("%q is not one of required, best-effort, off", text)
}

// Config says how builds are confined.
type Config struct {
	Mode    Mode
	Network bool
	// Read lists what may be read and run besides the system's own tools.
	Read []string
	// Protect lists what stays out of reach even if it lies within those.
	Protect []string
	// HideLandlockFrom, if not zero, is the first Landlock version to do
	// without, so as to behave as on an older kernel. It also does without a mount namespace.
	HideLandlockFrom int
}

func (c Config) landlock() int {
	if c.HideLandlockFrom > 0 {
		return min(landlockVersion(), c.HideLandlockFrom-1)
	}
	return landlockVersion()
}

func (c Config) wantsMountNamespace() bool { return c.Mode != Off && c.HideLandlockFrom == 0 }

// Check returns an error if builds must be refused on this machine, and
// otherwise says how their confinement falls short, if it does.
func (c Config) Check() (shortfall string, err error) {
	var missing []string
	if c.landlock() == 0 {
		missing = append(missing, "Landlock")
	}
	if !hasSeccomp() {
		missing = append(missing, "seccomp")
	}
	switch lacks := strings.Join(missing, " and "); {
	case c.Mode == Off || lacks == "":
		return "", nil
	case c.Mode == Required:
		return "", fmt.Errorf("builds must be sandboxed, and this machine lacks %s. Use Linux 5.13 or later with landlock in its lsm= list, "+
			"under a seccomp profile that allows it. Or run builds in a sidecar of their own, with SLIPWAY_SANDBOX=best-effort", lacks)
	default:
		return "the build is not fully sandboxed, as this machine lacks " + lacks, nil
	}
}

var refusal = regexp.MustCompile(`(?i)permission denied|operation not permitted|read-only file system|error while loading shared libraries|could not resolve|name resolution`)

// Hint returns a line to follow a failed step's output, if the sandbox may be the cause.
func (c Config) Hint(output string) string {
	if c.Mode == Off || !hasSeccomp() || !refusal.MatchString(output) {
		return ""
	}
	return "\nBuilds are sandboxed; the operator can open more with SLIPWAY_BUILD_READ and SLIPWAY_BUILD_NETWORK"
}
