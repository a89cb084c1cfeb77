package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// spy stands for a test, and notes how it fails.
type spy struct {
	testing.TB
	name     string
	failures string
}

func (s *spy) Name() string { return s.name }
func (s *spy) Failed() bool { return s.failures != "" }

func (s *spy) Errorf(format string, args ...any) { s.failures += fmt.Sprintf(format, args...) }

func (s *spy) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func TestRecord(t *testing.T) {
	file := filepath.Join(t.TempDir(), "record.txtar")
	peer := Peer{Name: "tool", Variable: "SLIPWAY_TEST_TOOL"}
	// take records a reply, which is a refusal if it starts with "no", for each subtest.
	take := func(version string, replies map[string]string) (failures string) {
		t.Setenv(peer.Variable, "tool")
		s := &spy{TB: t}
		r := peer.open(s, file, false)
		for name, reply := range replies {
			_, _ = r.Answer(&spy{TB: t, name: name}, "input", func() (string, error) {
				if strings.HasPrefix(reply, "no") {
					return "", errors.New(reply)
				}
				return reply, nil
			})
		}
		r.save(s, version+"\n")
		return s.failures
	}
	replay := func(name, input string) (got string) {
		t.Setenv(peer.Variable, "")
		s, done := &spy{TB: t, name: name}, make(chan struct{})
		go func() {
			defer close(done)
			text, err := peer.open(s, file, false).Answer(s, input, nil)
			got = fmt.Sprint(text, err)
		}()
		<-done
		return got + s.failures
	}
	want := func(got, part string) {
		t.Helper()
		if !strings.Contains(got, part) {
			t.Errorf("got %q, want %q in it", got, part)
		}
	}

	want(replay("a", "input"), "has no answer")
	if failures := take("v1", map[string]string{"a": "one", "b": "no way"}); failures != "" {
		t.Fatal(failures)
	}
	want(replay("a", "input"), "one\n<nil>")
	want(replay("b", "input"), "no way\n")
	want(replay("a", "changed input"), "has no answer")

	want(take("v1", map[string]string{"a": "two"}), "keeps answers that no subtest asked for")
	want(replay("a", "input"), "two\n<nil>")
	want(replay("b", "input"), "no way\n")

	want(take("v2", map[string]string{"a": "three"}), "is from another version")
	want(replay("a", "input"), "two\n<nil>")

	take("v2", map[string]string{"a": "three", "b": "four"})
	text, err := os.ReadFile(file)
	Must(t, err)
	if got := string(text); !strings.HasPrefix(got, "v2\n") || strings.Count(got, "\n-- ") != 2 {
		t.Errorf("the record is:\n%s", got)
	}
}
