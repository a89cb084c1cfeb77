package fast

import (
	"runtime/debug"
	"testing"
	"time"
)

// BenchmarkStd runs both libraries in turn; "speedup" is the ratio of their times.
func BenchmarkStd(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	for _, c := range []struct{ name, code string }{
		{"format", `['sum by (%(by)s) (rate(requests_total{%(job)s, code=~"5.."}[5m])) > %(n)d' % {by: 'pod', job: 'job="api"', n: n} for n in std.range(1, 200)]`},
		{"sliceString", "local s = std.repeat('abcdefghij', 20); [s[n:] for n in std.range(1, 100)]"},
		{"sliceArray", "std.range(0, 10000)[1:]"},
		{"findSubstr", "std.findSubstr('cd', std.repeat('abcdefghij', 200))"},
		{"asciiLower", "std.asciiLower(std.repeat('AbCdEfGhIj', 200))"},
		{"flattenArrays", "std.flattenArrays([[n, n] for n in std.range(1, 10000)])"},
		{"uniq", "std.uniq(std.range(1, 10000))"},
		{"setUnion", "std.setUnion(std.range(1, 10000), std.range(5000, 15000))"},
		{"setInter", "std.setInter(std.range(1, 10000), std.range(1, 10000))"},
		{"setDiff", "std.setDiff(std.range(1, 10000), [10000])"},
		{"mergePatch", "local o = {['k' + n]: n for n in std.range(1, 1000)}; std.mergePatch(o, o)"},
		{"prune", "std.prune(std.foldl(function(o, n) {a: o, b: null, c: std.range(1, 50)}, std.range(1, 10), {}))"},
	} {
		b.Run(c.name, func(b *testing.B) {
			program := compile(b, c.code)
			timed := func(e engine) time.Duration {
				start := time.Now()
				if failure := e.evaluate(program, defaultStack).failure; failure != "" {
					b.Fatal(failure)
				}
				return time.Since(start)
			}
			var before, after time.Duration
			for b.Loop() {
				before += timed(unmodified)
				after += timed(installed)
			}
			b.ReportMetric(float64(after)/float64(b.N), "ns/op")
			b.ReportMetric(float64(before)/float64(after), "speedup")
		})
	}
}
