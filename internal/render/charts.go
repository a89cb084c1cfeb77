package render

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/generators"
	"github.com/slipway/slipway/internal/lookup"
	"github.com/slipway/slipway/internal/stable"
)

// NewPreview returns a value for App.Preview. All requests of one command must share it.
func NewPreview() generators.Preview {
	preview := generators.Preview{Time: time.Now().UnixNano()}
	_, _ = rand.Read(preview.Seed[:]) // It returns no errors.
	return preview
}

// openCharts gives each part the seed and the sources of lookup that its settings ask for.
// It fails without them even if no chart would need them, so that a mistake shows at once.
func openCharts(app part) error {
	for _, p := range app.flat() {
		hasStable := func(below part) bool { return below.in.Charts.Stable }
		if origin := p.origin("helm.stableSalt"); origin != "" && !slices.ContainsFunc(p.flat(), hasStable) {
			return fmt.Errorf("%s: helm.stableSalt has no effect without helm.stable", origin)
		}
		if p.choice.generator == nil {
			continue
		}
		if err := p.in.OpenCharts(); err != nil {
			return err
		}
	}
	return nil
}

func (w *workspace) useSeed() (stable.Key, error) {
	w.seedWasUsed.Store(true)
	return w.seed()
}

// seedID tells seeds apart without revealing them. It is zero if there is no seed.
func (w *workspace) seedID() stable.Key {
	seed, err := w.seed()
	if err != nil {
		return stable.Key{}
	}
	return seed.Derive("cache entry")
}

// cluster returns the same client for each use of a name, so that all of an app's charts see one state of the cluster.
func (w *workspace) cluster(name string) (lookup.Func, error) {
	kubeconfig, err := w.project.Cluster(name)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clusters[name] == nil {
		c := &lookup.Cluster{Name: name, Kubeconfig: kubeconfig, MaxAnswer: w.req.App.Policy.Limits.Download, Wait: w.beforeClusterRequest}
		w.clusters[name] = c
	}
	return w.clusters[name].Lookup, nil
}

func (w *workspace) beforeClusterRequest(host string) (done func(), err error) {
	if w.req.App.Offline {
		return nil, errors.New("--offline forbids the connection")
	}
	return w.beforeDownload(host)
}
