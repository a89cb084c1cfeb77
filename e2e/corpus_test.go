package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

// renderer is one way to get an app's objects.
type renderer func(t testing.TB) (objects, error)

// TestCorpus compares slipway with its peers on other people's repositories.
func TestCorpus(t *testing.T) {
	corpus := testenv.FromEnv(t, "SLIPWAY_CORPUS", "directories with charts and kustomizations")
	testenv.Need(t, "kustomize")
	var server *repoServer
	if os.Getenv("ARGOCD_BIN") != "" {
		server = startRepoServer(t, nil, "--plugin-tar-exclude", ".git/*")
		startStockServer(t, server, pluginYAML(t))
	}
	for _, dir := range filepath.SplitList(corpus) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			// The peers get a copy of their own, since helm writes dependencies into it.
			c := corpusRepo{server: server, repo: commit(t, copyOf(t, dir)), peers: copyOf(t, dir)}
			apps := findApps(t, c.repo)
			if len(apps) == 0 {
				t.Fatalf("%s holds no app", dir)
			}
			eachHelm(t, func(t *testing.T) {
				for _, path := range apps {
					t.Run(path, func(t *testing.T) { t.Parallel(); c.compare(t, path) })
				}
			})
		})
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally.counts)) {
		t.Logf("%s: %d", outcome, tally.counts[outcome])
	}
}

var tally = struct {
	sync.Mutex
	counts map[string]int
}{counts: map[string]int{}}

// count notes how a comparison ended, by Helm's version and the peer.
func count(t *testing.T, outcome string) {
	tally.Lock()
	defer tally.Unlock()
	peer, _, _ := strings.Cut(filepath.Base(t.Name()), "_")
	tally.counts[os.Getenv("SLIPWAY_HELM_VERSION")+" "+peer+" "+outcome]++
}

// findApps lists the charts and kustomizations, and the directories of plain
// manifests or Jsonnet that are part of neither.
func findApps(t testing.TB, root string) []string {
	t.Helper()
	var apps []string
	testenv.Must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, e fs.DirEntry, err error) error {
		dir := filepath.Join(root, path)
		switch {
		case err != nil || !e.IsDir():
			return err
		case path != "." && strings.HasPrefix(e.Name(), "."):
			return fs.SkipDir
		case exists(filepath.Join(dir, "Chart.yaml")):
			apps = append(apps, path)
			return fs.SkipDir
		case kustomizationIn(dir) != "":
			apps = append(apps, path)
		case holdsManifests(t, dir) && !slices.ContainsFunc(apps, func(app string) bool { return strings.HasPrefix(path, app+"/") }):
			apps = append(apps, path)
		}
		return nil
	}))
	return apps
}

func holdsManifests(t testing.TB, dir string) bool {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		ext := filepath.Ext(e.Name())
		return e.Type().IsRegular() && (ext == ".jsonnet" || ext == ".yaml" && strings.Contains(readFile(t, filepath.Join(dir, e.Name())), "\nmetadata:"))
	})
}

type corpusRepo struct {
	server      *repoServer // nil without Argo CD
	repo, peers string
}

func (c corpusRepo) compare(t *testing.T, path string) {
	dir := filepath.Join(c.peers, path)
	isChart, isKustomization := exists(filepath.Join(dir, "Chart.yaml")), kustomizationIn(dir) != ""
	local := func(flags ...string) renderer {
		return func(t testing.TB) (objects, error) {
			return slipwayGenerate(t, c.repo, path, append(flags, "-p", "allowEmpty=true")...)
		}
	}
	switch {
	case chartIsRemote(t, dir) || kustomizationIsRemote(t, dir):
		t.Skip("it has remote references")
	case isChart && isKustomization:
		t.Skip("no peer patches a chart with the kustomization beside it")
	case isKustomization:
		t.Run("kustomize", func(t *testing.T) {
			agree(t, local(), func(t testing.TB) (objects, error) { return kustomizeBuild(t, dir) })
			wantSameAsPlain(t, c.repo, path)
		})
	case isChart:
		if lacksDependency(dir) {
			testenv.Output(t, dir, helmHome(t), "helm", "dependency", "build", "--skip-refresh")
		}
		t.Run("helm", func(t *testing.T) {
			agree(t, local(), func(t testing.TB) (objects, error) { return helmTemplate(t, dir) })
		})
		// By convention, ci/ holds values that turn on the rest of a chart.
		variants, err := fs.Glob(os.DirFS(dir), "ci/*.yaml")
		testenv.Must(t, err)
		for _, values := range variants {
			t.Run("helm with "+filepath.Base(values), func(t *testing.T) {
				agree(t, local("-p", "helm.valueFiles="+values), func(t testing.TB) (objects, error) { return helmTemplate(t, dir, "--values", values) })
			})
		}
	}
	t.Run("argocd", func(t *testing.T) {
		argocdBin(t)
		if os.Getenv("SLIPWAY_HELM_VERSION") == "v3" {
			t.Skip("the repo-server runs Helm 4")
		}
		through := func(source message) renderer {
			return func(t testing.TB) (objects, error) {
				return c.server.manifests(t, app{repo: c.repo, path: path, source: source})
			}
		}
		agree(t, through(viaSlipway(flagParam("allowEmpty"))), through(nil))
	})
}

// agree wants the same objects from both, or an error from both.
func agree(t *testing.T, slipway, peer renderer) {
	t.Helper()
	got, err := slipway(t)
	want, peerErr := peer(t)
	skipIfNameless(t, err, want)
	delete(want, "/") // Argo CD takes a JSON file of other data for an object with no kind.
	switch {
	case err != nil && peerErr != nil:
		count(t, "refused by both")
		t.Logf("both refuse it\nslipway: %.400v\nthe peer: %.400v", err, peerErr)
		return
	case err != nil && strings.Contains(err.Error(), "is defined twice, differently"):
		t.Skipf("slipway refuses on purpose what Argo CD only warns of: %v", err)
	case err != nil:
		t.Fatalf("only slipway refuses it: %v", err)
	case peerErr != nil:
		t.Fatalf("only the peer refuses it: %v", peerErr)
	}
	var random []difference
	if len(differences(got, want)) > 0 {
		// Passwords, certificates and times differ between the peer's own runs too.
		time.Sleep(time.Second)
		again, err := peer(t)
		testenv.Must(t, err)
		random = slices.DeleteFunc(differences(want, again), func(d difference) bool { return got[d.id][d.path] == "" })
	}
	wantSame(t, got, want, random...)
	if !t.Failed() {
		count(t, "equal")
	}
	t.Logf("compared %d objects, but for %d random fields", len(want), len(random))
}

// skipIfNameless allows the output check to refuse an object to which the peer gives no name either.
func skipIfNameless(t *testing.T, err error, peer objects) {
	t.Helper()
	for _, o := range peer {
		if o[".metadata.name"]+o[".metadata.generateName"] == "" && err != nil && strings.Contains(err.Error(), "has neither metadata.name") {
			t.Skipf("slipway refuses on purpose what no cluster would take: %v", err)
		}
	}
}

// wantSameAsPlain holds Kustomize's shortcuts to the plain build's very bytes, errors included.
func wantSameAsPlain(t *testing.T, root, path string) {
	t.Helper()
	run := func(plain string) testenv.Outcome {
		return testenv.Run(t, root, append(testenv.Isolated(t), "SLIPWAY_PLAIN_KUSTOMIZE="+plain), uncached(t, path)...)
	}
	if got, want := run("false"), run("true"); got.Stdout != want.Stdout || got.Stderr != want.Stderr {
		t.Errorf("the shortcuts change the result\n got: %.400s\nwant: %.400s", got.Stderr, want.Stderr)
	}
}
