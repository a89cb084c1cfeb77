package plugin

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

// version is set by the linker for a release.
var version string

// Version returns slipway's version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// RunningBinary names this very program, even once its file has been replaced.
func RunningBinary() (string, error) {
	const procSelf = "/proc/self/exe"
	if _, err := os.Stat(procSelf); err == nil {
		return procSelf, nil
	}
	return os.Executable()
}

// binaryID tells apart even two builds of one version, so that neither takes
// the other's results.
var binaryID = sync.OnceValue(func() string {
	name, _ := RunningBinary()
	info, err := os.Stat(name)
	if err != nil {
		return fmt.Sprint(Version(), " process ", os.Getpid())
	}
	return fmt.Sprint(Version(), " ", info.Size(), " ", info.ModTime().UnixNano())
})
