package helm

import (
	"cmp"
	"runtime/debug"

	"github.com/slipway/slipway/generators"
)

// Version returns the release of Helm that is linked for a major version. The
// library itself knows only its major and minor number.
func Version(major generators.HelmVersion) string {
	name := string(cmp.Or(major, generators.Helm4))
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "helm.sh/helm/"+name {
				return module.Version
			}
		}
	}
	return name + ".0.0" // A test binary may list no modules.
}
