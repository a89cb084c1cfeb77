package manifest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testenv"
)

const benchWorkload = `---
# Source: shop/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-%[1]d
  labels:
    app.kubernetes.io/name: web
    app.kubernetes.io/version: "1.%[1]d"
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: web}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: web
    spec:
      containers:
        - name: web
          image: registry.example/shop/web:1.%[1]d
          args: ["--port=8080", "--log-level=info"]
          env:
            - name: DEBUG
              value: "false"
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-%[1]d
data:
  web.conf: |
    listen 8080;
    root /srv/shop;
`

const benchProperty = `          field%d:
            description: |-
              The number of seconds to wait before the next attempt.
              Defaults to 10, and must be at least 1.
            type: integer
            format: int32
            minimum: 1
`

const benchCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.shop.example
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
`

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// cpuTime returns the processor time that f takes. Unlike the clock, it hardly depends on the machine's load.
func cpuTime(b *testing.B, f func()) time.Duration {
	var before, after syscall.Rusage
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	f()
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// BenchmarkQuickReader reports how many times faster YAML is decoded with the quick reader than with the library alone.
func BenchmarkQuickReader(b *testing.B) {
	for _, c := range []struct {
		name, text string
		isQuick    bool
	}{
		{"workloads", numbered(benchWorkload, 1500), true},
		{"crd", benchCRD + numbered(benchProperty, 5000), true},
		// This is the worst case: the quick reader gives up on the last line.
		{"fallback", numbered(benchWorkload, 1500) + "last: &anchor a\n", false},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := []byte(c.text)
			if isQuick := holdToLibraries(b.Fatalf, text); isQuick != c.isQuick {
				b.Fatalf("read quickly: %v, want %v", isQuick, c.isQuick)
			}
			timeOf := func(decode func(string, []byte) ([]Value, error)) float64 {
				runtime.GC() // Otherwise one contender would pay for the other's garbage.
				return cpuTime(b, func() {
					_, err := decode("text", text)
					testenv.Must(b, err)
				}).Seconds()
			}
			var withQuick, libraryAlone []float64
			for b.Loop() {
				withQuick = append(withQuick, timeOf(Parser{}.decodeYAML))
				libraryAlone = append(libraryAlone, timeOf(Parser{}.decodeWithLibrary))
			}
			megabytes := float64(len(text)) / 1e6
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(megabytes/median(withQuick), "quick-MB/s")
			b.ReportMetric(megabytes/median(libraryAlone), "library-MB/s")
			b.ReportMetric(median(libraryAlone)/median(withQuick), "times-faster")
		})
	}
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
