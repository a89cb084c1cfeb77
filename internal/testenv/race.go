package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// Race reports whether the tests, and so the binary, are built with the race detector.
func Race() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// RaceEnv returns the variables that the binary needs under the race detector.
// Reports go to files, as a worker's standard error and exit status reach no test.
func RaceEnv() []string {
	if !Race() {
		return nil
	}
	return []string{
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(binDir, "race"),
		// The detector's own memory counts against a worker's limit. A runaway
		// input may use all of this, so it must stay well below the machine's.
		"SLIPWAY_MEMORY_LIMIT=2Gi",
	}
}

// SkipUnderRace skips a test that takes a worker to its memory limit.
func SkipUnderRace(t testing.TB) {
	t.Helper()
	if Race() {
		t.Skip("the race detector reports its own failure when a worker reaches the memory limit")
	}
}

// printRaces prints the reports of every process that had RaceEnv, and returns their number.
func printRaces() int {
	reports, _ := filepath.Glob(filepath.Join(binDir, "race.*"))
	for _, name := range reports {
		text, _ := os.ReadFile(name)
		fmt.Printf("FAIL: the race detector's report on the built binary:\n%s", text)
	}
	return len(reports)
}
