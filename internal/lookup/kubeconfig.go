package lookup

import (
	"errors"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrNotGranted marks the error for a cluster that the app may not read.
var ErrNotGranted = errors.New("the cluster is not granted")

// Kubeconfig says how to reach a cluster.
type Kubeconfig struct {
	// File is "" for the user's own files, which kubectl would read.
	File string
	// Context is "" for the current context.
	Context string
}

// connection is a client that logs in to one API server.
type connection struct {
	client *http.Client
	server *url.URL
}

func (k Kubeconfig) connect() (c connection, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.File
	rules.MigrationRules = nil // They would write to the user's home directory.
	loaded, err := rules.Load()
	if err != nil {
		return c, err
	}
	// The library's usual loader would fall back to the pod's own service account.
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, k.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return c, errors.New("the kubeconfig has no current context with a server")
	}
	if err != nil {
		return c, err
	}
	config.UserAgent = "slipway"
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return c, err
	}
	// The transport would send the login along to wherever a redirect leads.
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.client = &http.Client{Transport: transport, CheckRedirect: noRedirects}
	c.server, _, err = rest.DefaultServerUrlFor(config)
	return c, err
}
