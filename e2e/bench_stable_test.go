package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

// stableRounds is small, as the corpus has many charts.
const stableRounds = 5

// BenchmarkStable compares each chart of the corpus with helm.stable and without, at the socket and uncached.
// Each round has another salt, since the time to find an RSA key depends on its seed.
func BenchmarkStable(b *testing.B) {
	seed := seedVariable(b)
	server := &replica{Server: sidecar.Start(b, seed, "SLIPWAY_CACHE_SIZE=0")}
	ratios := map[bool][]float64{}
	var slow []string
	for _, dir := range corpusCharts(b) {
		plain := chartApp(b, dir)
		_, line := server.render(b, plain)
		if line.Error != "" {
			continue
		}
		var without, with time.Duration
		for round := range stableRounds {
			without += timed(b, server, plain)
			with += timed(b, server, plain.Set("helm.stable", "true").Set("helm.stableSalt", fmt.Sprint(round)))
		}
		isRandom, ratio := len(line.Uncached) > 0, float64(with)/float64(without)
		ratios[isRandom] = append(ratios[isRandom], ratio)
		if ratio > 4 {
			slow = append(slow, fmt.Sprintf("%s: %.1f times %s", filepath.Base(dir), ratio, (without/stableRounds).Round(time.Millisecond)))
		}
	}
	b.Log("the slowest: ", strings.Join(slow, "; "))
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	report(b, map[string]float64{
		"random-charts": float64(len(ratios[true])), "random-median-times": median(ratios[true]),
		"random-most-times": slices.Max(ratios[true]),
		"other-charts":      float64(len(ratios[false])), "other-median-times": median(ratios[false]),
	})
}

func timed(b *testing.B, server *replica, a sidecar.App) time.Duration {
	began := time.Now()
	_, err := server.Generate(b.Context(), a)
	testenv.Must(b, err)
	server.requests++
	return time.Since(began)
}

// BenchmarkStableCached compares a cache hit for a chart with helm.stable with one for the same chart and fixed values.
func BenchmarkStableCached(b *testing.B) {
	server := sidecar.Start(b, seedVariable(b))
	chart := func(password string) sidecar.App {
		secret := "{apiVersion: v1, kind: Secret, metadata: {name: 's{{ . }}'}, stringData: {password: '" + password + "'}}"
		secrets := "{{ range until 20 }}\n---\n" + secret + "{{ end }}"
		return sidecar.Files(map[string]string{"app/Chart.yaml": chartFile("app"), "app/templates/secrets.yaml": secrets}).Sealed()
	}
	fixed, stable := chart("abcdefghij"), chart("{{ randAlpha 10 }}").Set("helm.stable", "true")
	many := func(a sidecar.App) func(int) {
		return func(int) {
			for range 100 {
				_, err := server.Generate(b.Context(), a)
				testenv.Must(b, err)
			}
		}
	}
	ms := medians(many(fixed), many(stable))
	if lines := server.Lines("generate", 200*(rounds+1)); lines[len(lines)-1].Cache != "hit" {
		b.Error("the cache was not hit")
	}
	report(b, map[string]float64{"fixed-ms": ms[0] / 100, "stable-ms": ms[1] / 100, "stable-times": ms[1] / ms[0]})
}
