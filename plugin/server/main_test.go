package server_test

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/slipway/slipway/internal/testenv"
	"github.com/slipway/slipway/internal/testenv/sidecar"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type files = map[string]string

var cm = testenv.ConfigMap

func plainApp() sidecar.App { return sidecar.Files(files{"app/a.yaml": cm("a")}) }

// buildApp runs a shell line, and then yields the ConfigMap "built".
func buildApp(line string) sidecar.App {
	return sidecar.Files(files{
		"app/slipway.yaml": fmt.Sprintf("build: {steps: [%q, cp built.in built.yaml]}", line),
		"app/built.in":     cm("built"),
	})
}

// chartApp yields a ConfigMap whose name is a template.
func chartApp(name string) sidecar.App {
	return sidecar.Files(files{"app/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "app/templates/a.yaml": cm(name)})
}

func jsonnetApp(code string) sidecar.App { return sidecar.Files(files{"app/a.jsonnet": code}) }

// spinning takes for ever, in little memory and stack.
const spinning = `local xs = std.range(1, 1000); local loop(f) = std.foldl(function(a, _) a + f(), xs, 0); loop(function() loop(function() loop(function() loop(function() 1))))`

// noise does not compress.
func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return string(data)
}

// inBackground calls a function, and returns what it gives.
func inBackground(f func() string) <-chan string {
	result := make(chan string, 1)
	go func() { result <- f() }()
	return result
}
