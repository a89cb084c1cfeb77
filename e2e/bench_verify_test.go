package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/argocd/api"
	"github.com/slipway/slipway/internal/testenv"
)

// BenchmarkVerify compares verify of 500 apps with only fetching their manifests, with as many requests at once.
// Argo CD has the manifests in its cache, and slipway starts with an empty cache.
func BenchmarkVerify(b *testing.B) {
	argocdBin(b)
	if !inOwnNetwork(b) {
		report(b, nil) // The log has the figures.
		return
	}
	const apps = 500
	dir := commit(b, monorepo(b, apps))
	testenv.Output(b, dir, nil, "git", "gc", "--quiet") // A clone has its objects in a pack.
	argo := startAPIServer(b, "")
	var definitions strings.Builder
	for i := range apps {
		definitions.WriteString(verifiedApp(fmt.Sprint("app", i), fmt.Sprintf("source: {repoURL: 'file://%s', path: %s}", dir, monorepoApp(i))))
	}
	argo.cluster.kubectl(b, applying(b, definitions.String())...)
	argo.await(b, "/api/v1/applications?fields=items.status.sync.status", "OutOfSync", apps)
	argo.await(b, "/api/v1/clusters", `"apiVersions"`, 1)

	revision := headOf(b, dir)
	ms := medians(func(int) {
		var group errgroup.Group
		group.SetLimit(api.MaxRequests)
		for i := range apps {
			group.Go(func() error {
				path := fmt.Sprintf("/api/v1/applications/app%d/manifests?revision=%s", i, revision)
				status, answer, err := argo.call(b, http.MethodGet, path, argo.adminToken, "")
				if err == nil && status != http.StatusOK {
					err = fmt.Errorf("%s: %s", path, answer)
				}
				return err
			})
		}
		testenv.Must(b, group.Wait())
	}, func(int) {
		env := append(testenv.Isolated(b), "ARGOCD_AUTH_TOKEN="+argo.adminToken)
		if o := testenv.Run(b, dir, env, testenv.Binary(b), "verify", "--server", apiServerURL); o.Stdout != "500 of 500 apps equal\n" {
			b.Fatalf("%+v", o)
		}
	})
	report(b, map[string]float64{"fetch-ms": ms[0], "verify-ms": ms[1], "times-as-long": ms[1] / ms[0]})
}
