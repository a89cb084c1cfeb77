package helm

import (
	"runtime/debug"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
)

// Version returns the release of Helm that is linked. The library itself
// knows only its major and minor number.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "helm.sh/helm/v4" {
				return module.Version
			}
		}
	}
	return common.DefaultCapabilities.HelmVersion.Version
})
