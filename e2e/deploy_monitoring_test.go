package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/remote"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// prometheus is the address of a real one.
type prometheus string

func startPrometheus(t *testing.T, target, rules string) prometheus {
	testenv.Need(t, "prometheus")
	dir := testenv.Write(t, t.TempDir(), map[string]string{"rules.yaml": rules, "config.yaml": fmt.Sprintf(`
global: {scrape_interval: 200ms, scrape_timeout: 200ms, evaluation_interval: 200ms}
rule_files: [rules.yaml]
scrape_configs: [{job_name: slipway, static_configs: [{targets: [%q], labels: {container: slipway, pod: a}}]}]`, target)})
	address, _ := remote.Daemon(t, func(address string) []string {
		return []string{"prometheus", "--config.file", dir + "/config.yaml", "--storage.tsdb.path", dir + "/data", "--web.listen-address", address}
	})
	return prometheus(address)
}

// await waits until a query gives a series.
func (p prometheus) await(t *testing.T, query string, meanwhile func()) {
	t.Helper()
	sidecar.Eventually(t, query, func() bool {
		meanwhile()
		time.Sleep(50 * time.Millisecond)
		reply, err := http.Get("http://" + string(p) + "/api/v1/query?query=" + url.QueryEscape(query))
		testenv.Must(t, err)
		defer reply.Body.Close()
		var answer struct {
			Data struct{ Result []json.RawMessage }
		}
		return json.NewDecoder(reply.Body).Decode(&answer) == nil && len(answer.Data.Result) > 0
	})
}

func TestTheAlertsAndTheDashboardWorkInPrometheus(t *testing.T) {
	t.Parallel()
	r := remote.StartRedis(t)
	s := sidecar.New(t, r.Env...).Run("slipway", "--metrics-address", "127.0.0.1:0")
	rules := string(decode[struct{ Spec json.RawMessage }](t, readFile(t, deployed("monitoring/alerts.yaml"))).Spec)
	p, apps := startPrometheus(t, s.Lines("serving metrics", 1)[0].Address, rules), 0
	traffic := func() {
		apps++
		s.Want(t, sidecar.Files(map[string]string{"app/a.yaml": testenv.ConfigMap("a")}).With("ARGOCD_APP_NAME", fmt.Sprint("app", apps)), "a")
	}
	// Prometheus never sees this project's counter at zero, and the counter does not rise again.
	warns := sidecar.Files(map[string]string{"app/a.yaml": testenv.ConfigMap("a"), "app/b.YAML": testenv.ConfigMap("b")})
	s.Want(t, warns.With("ARGOCD_APP_PROJECT_NAME", "shop"), "a")
	dashboard := decode[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, readFile(t, deployed("monitoring/dashboard.json")))
	if len(dashboard.Panels) == 0 {
		t.Error("the dashboard has no panel")
	}
	var warnings string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			p.await(t, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"), traffic)
			if strings.Contains(target.Expr, "slipway_warnings_total") {
				warnings = target.Expr
			}
		}
	}
	p.await(t, "("+warnings+`) == 1 and on (project) slipway_warnings_total{project="shop"}`, traffic)
	// With a shorter range, the counter is soon older than the range, and only its rise shows.
	recent := strings.ReplaceAll(warnings, "1d", "2s")
	p.await(t, "absent("+recent+")", traffic)
	p.await(t, recent, func() { s.Want(t, warns.With("ARGOCD_APP_PROJECT_NAME", "shop"), "a") })
	for _, metric := range regexp.MustCompile(`slipway_\w+`).FindAllString(rules, -1) {
		p.await(t, metric, func() {})
	}
	p.await(t, "absent(ALERTS)", traffic)

	p.await(t, `ALERTS{alertname="SlipwayRendersFail"}`, func() { s.WantError(t, sidecar.Files(map[string]string{"app/a.yaml": "["})) })
	const fetchAlert = `ALERTS{alertname="SlipwayCannotFetchCommits"}`
	p.await(t, "absent("+fetchAlert+")", traffic)
	p.await(t, fetchAlert, func() { s.WantError(t, sidecar.Marker("file://"+t.TempDir(), strings.Repeat("a", 40))) })
	r.Kill()
	p.await(t, `ALERTS{alertname="SlipwayCannotUseRedis"}`, traffic)
	s.Stop(syscall.SIGTERM)
	p.await(t, `ALERTS{alertname="SlipwayDown"}`, func() {})
}

func TestTheMonitoringComponentServesMetrics(t *testing.T) {
	c := componentPod(t, "kustomize", "monitoring").slipway(t)
	// The port is the pod's, and not this machine's to take.
	flag := strings.Replace(c.Command[2], ":8085", "127.0.0.1:0", 1)
	sidecar.New(t).Run("slipway", flag).Lines("serving metrics", 1)
}

// The operator names the repo-server's pods after its resource, and gives them no other label.
func TestThePodMonitorSelectsAnyRepoServer(t *testing.T) {
	document, _, _ := strings.Cut(readFile(t, deployed("monitoring/scrape.yaml")), "\n---\n")
	monitor := decode[struct {
		Spec struct {
			Selector            *metav1.LabelSelector
			PodMetricsEndpoints []struct{ Port string }
		}
	}](t, document).Spec
	selector, err := metav1.LabelSelectorAsSelector(monitor.Selector)
	testenv.Must(t, err)
	for _, name := range []string{"argocd-repo-server", "openshift-gitops-repo-server"} {
		if !selector.Matches(labels.Set{nameLabel: name}) || monitor.PodMetricsEndpoints[0].Port != "slipway-metrics" {
			t.Errorf("%+v does not scrape %s", monitor, name)
		}
	}
}
