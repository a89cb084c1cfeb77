package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// seedVariable returns SLIPWAY_SEED_FILE, for a file that holds the same seed on each call.
func seedVariable(t testing.TB) string {
	t.Helper()
	dir := testenv.Write(t, t.TempDir(), map[string]string{"seed": "a seed for tests, and long enough for them\n"})
	return "SLIPWAY_SEED_FILE=" + filepath.Join(dir, "seed")
}

// chartApp returns a request for a repository that holds only a chart.
func chartApp(t testing.TB, dir string) sidecar.App {
	t.Helper()
	return sidecar.App{Archive: sidecar.Pack(sidecar.ReadDir(t, dir)...), Path: "."}.Sealed()
}

// corpusCharts lists the directories of the charts in SLIPWAY_CORPUS.
func corpusCharts(t testing.TB) (dirs []string) {
	t.Helper()
	for _, root := range filepath.SplitList(testenv.FromEnv(t, "SLIPWAY_CORPUS", "directories with charts")) {
		for _, path := range findApps(t, root) {
			if dir := filepath.Join(root, path); exists(filepath.Join(dir, "Chart.yaml")) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// replica is a sidecar whose log line for each request is known.
type replica struct {
	*sidecar.Server
	requests int
}

func (r *replica) render(t testing.TB, a sidecar.App) (stream string, line sidecar.Line) {
	t.Helper()
	manifests, _ := r.Generate(t.Context(), a) // The line has the error.
	r.requests++
	return strings.Join(manifests, "\n"), r.Lines("generate", r.requests)[r.requests-1]
}

var readsTheClock = regexp.MustCompile(`calls (now|ago|\w*[dD]ate\w*|durationRound)$`)

// TestStableCorpus renders public charts with helm.stable, on two replicas that share nothing but the seed.
func TestStableCorpus(t *testing.T) {
	charts := corpusCharts(t)
	for _, version := range []string{"v4", "v3"} {
		t.Run(version, func(t *testing.T) {
			env := []string{seedVariable(t), "SLIPWAY_HELM_VERSION=" + version}
			first, second := &replica{Server: sidecar.Start(t, env...)}, &replica{Server: sidecar.Start(t, env...)}
			counts := map[string]int{}
			for _, dir := range charts {
				t.Run(filepath.Base(dir), func(t *testing.T) { counts[checkStableChart(t, dir, first, second)]++ })
			}
			for _, outcome := range slices.Sorted(maps.Keys(counts)) {
				t.Logf("%s: %d", outcome, counts[outcome])
			}
		})
	}
}

func checkStableChart(t *testing.T, dir string, first, second *replica) (outcome string) {
	plain := chartApp(t, dir)
	random, line := first.render(t, plain)
	if line.Error != "" {
		t.Logf("%.300s", line.Error)
		return "fail with their default values"
	}
	again, _ := second.render(t, plain)
	varying := differences(parseObjects(t, random), parseObjects(t, again))

	stable := plain.Set("helm.stable", "true")
	own, line := first.render(t, stable)
	if line.Error != "" {
		t.Fatal(line.Error)
	}
	if slices.ContainsFunc(line.Uncached, readsTheClock.MatchString) {
		t.Log(line.Uncached)
		return "read the clock"
	}
	if other, _ := second.render(t, stable); other != own {
		t.Errorf("two replicas differ in %v", differences(parseObjects(t, own), parseObjects(t, other)))
	}
	if cached, line := first.render(t, stable.With("ARGOCD_APP_REVISION", "next")); cached != own || line.Cache != "hit" {
		t.Errorf("the next commit gets other bytes, or no cache hit: %+v", line)
	}
	// The setting must change only what varies without it. An object with a random name has no counterpart.
	for _, d := range differences(parseObjects(t, own), parseObjects(t, random)) {
		isRenamed := func(other difference) bool { return d.path == "" && other.path == "" }
		if !slices.Contains(varying, d) && !slices.ContainsFunc(varying, isRenamed) {
			t.Errorf("helm.stable changes %s%s", d.id, d.path)
		}
	}
	if len(varying) > 0 {
		return "vary without the setting, and are stable and cached with it"
	}
	return "do not vary"
}

// TestStableUpgrades renders each version of a chart, and compares the Secrets with those of the next version.
func TestStableUpgrades(t *testing.T) {
	root := testenv.FromEnv(t, "SLIPWAY_CHART_HISTORY", "a directory with a chart in each NAME/VERSION")
	charts, err := os.ReadDir(root)
	testenv.Must(t, err)
	server := &replica{Server: sidecar.Start(t, seedVariable(t))}
	counts := map[string]int{}
	for _, chart := range charts {
		t.Run(chart.Name(), func(t *testing.T) {
			var earlier map[difference][]string
			for _, version := range versionsIn(t, filepath.Join(root, chart.Name())) {
				later := derivedSecrets(t, server, chartApp(t, filepath.Join(root, chart.Name(), version)))
				compareUpgrade(t, version, earlier, later, counts)
				earlier = later
			}
		})
	}
	t.Log(counts)
	if counts["upgrades"] == 0 {
		t.Error("no upgrade has a derived value on both sides")
	}
}

// compareUpgrade checks each entry that both versions have. A configuration file may gain or lose values.
func compareUpgrade(t *testing.T, version string, earlier, later map[difference][]string, counts map[string]int) {
	compared := 0
	for entry, is := range later {
		was, kept := earlier[entry]
		if !kept {
			continue
		}
		compared++
		lost := slices.DeleteFunc(slices.Clone(was), func(value string) bool { return slices.Contains(is, value) })
		gained := slices.DeleteFunc(slices.Clone(is), func(value string) bool { return slices.Contains(was, value) })
		switch {
		case len(lost) == 0 || len(gained) == 0:
			counts["entries kept"]++
		case len(lost) == 1 && len(gained) == 1 && len(lost[0]) != len(gained[0]):
			counts["entries for which the chart asks for another length"]++
			t.Logf("%s: %s%s goes from %d characters to %d", version, entry.id, entry.path, len(lost[0]), len(gained[0]))
		default:
			t.Errorf("%s: %s%s changes", version, entry.id, entry.path)
		}
	}
	counts["upgrades"] += min(compared, 1)
}

func versionsIn(t testing.TB, dir string) (versions []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	for _, e := range entries {
		versions = append(versions, e.Name())
	}
	slices.SortFunc(versions, func(a, b string) int { return semver.MustParse(a).Compare(semver.MustParse(b)) })
	return versions
}

// derivedSecrets returns, for each entry of a Secret, the words that change with the salt.
// It leaves out certificates, which rightly change with the names that they are for.
func derivedSecrets(t *testing.T, server *replica, a sidecar.App) map[difference][]string {
	a = a.Set("helm.stable", "true")
	stream, line := server.render(t, a)
	if strings.Contains(line.Error, "helm.stable") {
		t.Error(line.Error)
	}
	saltedStream, _ := server.render(t, a.Set("helm.stableSalt", "other"))
	own, salted := parseObjects(t, stream), parseObjects(t, saltedStream)
	entries := map[difference][]string{}
	for _, d := range differences(own, salted) {
		if !strings.HasPrefix(d.id, "Secret/") || d.path == "" || strings.HasSuffix(d.path, ".crt") {
			continue
		}
		others := wordsOf(t, d.path, salted[d.id][d.path])
		// A later version may start to name the namespace.
		entry := difference{strings.Replace(d.id, "/shop/", "/", 1), d.path}
		isFixed := func(word string) bool { return slices.Contains(others, word) }
		entries[entry] = slices.DeleteFunc(wordsOf(t, d.path, own[d.id][d.path]), isFixed)
	}
	return entries
}

var word = regexp.MustCompile(`[\w+/]+`)

func wordsOf(t testing.TB, path, leaf string) []string {
	t.Helper()
	text := decode[string](t, leaf)
	if strings.HasPrefix(path, ".data.") {
		text = string(decode[[]byte](t, leaf))
	}
	return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(text, -1))))
}
