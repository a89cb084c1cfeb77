package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/manifest"
)

// requestTimeout bounds each request to a cluster.
const requestTimeout = 15 * time.Second

// Cluster reads one cluster for one render, with GET requests only. It asks for each
// object once, so the render sees one state of the cluster. It is safe for concurrent use.
type Cluster struct {
	// Name is what the app calls the cluster.
	Name       string
	Kubeconfig Kubeconfig
	// MaxAnswer bounds each answer. Zero means no bound.
	MaxAnswer limit.Size
	// Wait is called before each request, and may forbid the request.
	Wait func(host string) (done func(), err error)

	mu         sync.Mutex
	connection connection
	// answers holds the answer for each path, which is nil for an object that is absent.
	answers map[string]manifest.Map
}

// Lookup is a Func. An object is absent only if the API server itself says so, since an empty answer rotates a password.
func (c *Cluster) Lookup(ctx context.Context, q Query) (manifest.Map, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer, err := c.lookup(ctx, q)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s from the cluster %s: %w", q, c.Name, err)
	}
	return answer, nil
}

var errNotServed = errors.New("the server does not serve that API")

var validAPIVersion = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9-]*$`)

func (c *Cluster) lookup(ctx context.Context, q Query) (manifest.Map, error) {
	if !validAPIVersion.MatchString(q.APIVersion) {
		return nil, errors.New("that is no apiVersion")
	}
	for _, name := range []string{q.Namespace, q.Name} {
		if problems := rest.IsValidPathSegmentName(name); len(problems) > 0 {
			return nil, errors.New("a name " + problems[0])
		}
	}
	path := "api/" + q.APIVersion
	if strings.Contains(q.APIVersion, "/") {
		path = "apis/" + q.APIVersion
	}
	resources, err := c.get(ctx, path)
	if err != nil {
		return nil, err
	}
	if manifest.Text(resources, "kind") != "APIResourceList" {
		return nil, errNotServed
	}
	resource := resourceOf(resources, q.Kind)
	if resource == nil {
		return nil, nil
	}
	if resource["namespaced"] == true && q.Namespace != "" {
		path += "/namespaces/" + url.PathEscape(q.Namespace)
	}
	path += "/" + url.PathEscape(manifest.Text(resource, "name"))
	if q.Name != "" {
		path += "/" + url.PathEscape(q.Name)
	}
	return c.get(ctx, path)
}

// resourceOf returns a kind's entry in a list of API resources, or nil. It skips subresources, such as pods/exec.
func resourceOf(resources manifest.Map, kind string) manifest.Map {
	for _, resource := range manifest.Items(resources, "resources") {
		if manifest.Text(resource, "kind") == kind && !strings.Contains(manifest.Text(resource, "name"), "/") {
			return manifest.Fields(resource)
		}
	}
	return nil
}

func (c *Cluster) get(ctx context.Context, path string) (_ manifest.Map, err error) {
	if answer, asked := c.answers[path]; asked {
		return answer, nil
	}
	if c.answers == nil {
		c.connection, err = c.Kubeconfig.connect()
		if err != nil {
			return nil, err
		}
		c.answers = map[string]manifest.Map{}
	}
	status, body, err := c.request(ctx, path)
	if err != nil {
		return nil, err
	}
	answer, err := parseAnswer(status, body)
	if err == nil {
		c.answers[path] = answer
	}
	return answer, err
}

func (c *Cluster) request(ctx context.Context, path string) (status int, body string, err error) {
	done, err := c.Wait(c.connection.server.Host)
	if err != nil {
		return 0, "", err
	}
	defer done()
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer came in %s", requestTimeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.connection.server.JoinPath(path).String(), nil)
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Accept", "application/json")
	reply, err := c.connection.client.Do(req)
	if err != nil {
		return 0, "", cmp.Or(context.Cause(ctx), errors.Unwrap(err))
	}
	defer reply.Body.Close()
	var text strings.Builder
	meter := limit.NewMeter("the answer", c.MaxAnswer, limit.DownloadVariable, func(error) { cancel() })
	_, err = io.Copy(meter.Into(&text), reply.Body)
	return reply.StatusCode, text.String(), err
}

// parseAnswer returns nil for an object that is absent.
func parseAnswer(status int, body string) (manifest.Map, error) {
	parsed, _ := manifest.FromJSON(body) // A body that is not JSON has no kind.
	answer := manifest.Fields(parsed)
	kind := manifest.Text(answer, "kind")
	switch {
	case kind == "Status" && status == http.StatusNotFound:
		return nil, nil
	case kind == "Status":
		return nil, fmt.Errorf("status %d: %s", status, manifest.Text(answer, "message"))
	case status == http.StatusNotFound:
		return nil, errNotServed
	case kind == "" || status != http.StatusOK:
		return nil, fmt.Errorf("status %d, with no answer from the Kubernetes API", status)
	}
	// In a list of a built-in kind, the items do not say their type.
	if itemKind, isList := strings.CutSuffix(kind, "List"); isList {
		for _, item := range manifest.Items(answer, "items") {
			if fields := manifest.Fields(item); fields != nil && fields["kind"] == nil {
				fields["apiVersion"], fields["kind"] = answer["apiVersion"], itemKind
			}
		}
	}
	return answer, nil
}
