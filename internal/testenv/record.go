package testenv

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Update is the -update flag of every test binary.
var Update = flag.Bool("update", false, "rewrite the records and expected output that tests compare with")

// Peer is a real tool that CI cannot install.
type Peer struct {
	// Name is the directory of its records, in testdata/records.
	Name string
	// Variable holds its path.
	Variable string
	// Version asks the program at that path for its version.
	Version func(t testing.TB, path string) string
}

// Record holds a peer's answers to one test. With the peer's path in the
// environment it asks the peer instead, and with -update too it keeps the answers.
type Record struct {
	// Path is the peer's, or "" if the answers come from the file.
	Path string

	peer Peer
	file string
	mu   sync.Mutex
	// answers has the keys "<test> <digest of the input>".
	answers map[string]string
}

// Record opens testdata/records/<peer>/<test>.txtar. Call it once, in a top-level test.
func (p Peer) Record(t testing.TB) *Record {
	t.Helper()
	return p.open(t, filepath.Join(Root(), "testdata", "records", p.Name, t.Name()+".txtar"), *Update)
}

// Live is Record for inputs that may not be committed. It keeps nothing, and
// skips the test without the peer.
func (p Peer) Live(t testing.TB) *Record {
	t.Helper()
	FromEnv(t, p.Variable, "the "+p.Name+" program")
	return p.open(t, "", false)
}

func (p Peer) open(t testing.TB, file string, update bool) *Record {
	t.Helper()
	r := &Record{Path: os.Getenv(p.Variable), peer: p, file: file, answers: map[string]string{}}
	switch {
	case r.Path == "":
		_, r.answers = r.load(t)
	case update:
		heading := fmt.Sprintf("The answers of %s %s.\n", p.Name, strings.TrimSpace(p.Version(t, r.Path)))
		t.Cleanup(func() { r.save(t, heading) })
	}
	return r
}

const refusal = "! refused\n"

// Answer returns what the peer prints, or the error with which it refuses.
//
// The input is all that the answer depends on, such as the files and the
// arguments. A digest of it is recorded, so a changed case cannot pass against
// an old answer. Neither may hold what differs between runs, such as a
// temporary directory. The text always ends in a newline.
func (r *Record) Answer(t testing.TB, input string, ask func() (string, error)) (string, error) {
	t.Helper()
	key := fmt.Sprintf("%s %.4x", t.Name(), sha256.Sum256([]byte(input)))
	if r.Path != "" {
		text, err := ask()
		if err != nil {
			text = refusal + err.Error()
		}
		r.mu.Lock()
		r.answers[key] = strings.TrimSuffix(text, "\n") + "\n"
		r.mu.Unlock()
	}
	r.mu.Lock()
	text, found := r.answers[key]
	r.mu.Unlock()
	if !found {
		t.Fatalf("%s has no answer for this input; set %s and run the test with -update", r.file, r.peer.Variable)
	}
	if message, refused := strings.CutPrefix(text, refusal); refused {
		return "", errors.New(message)
	}
	return text, nil
}

// load reads the file. One that does not exist has no answers.
func (r *Record) load(t testing.TB) (heading string, answers map[string]string) {
	t.Helper()
	data, err := os.ReadFile(r.file)
	if !errors.Is(err, fs.ErrNotExist) {
		Must(t, err)
	}
	archive := txtar.Parse(data)
	answers = map[string]string{}
	for _, f := range archive.Files {
		answers[f.Name] = string(f.Data)
	}
	return string(archive.Comment), answers
}

// save replaces the answers of the subtests that ran, and keeps those of the others.
func (r *Record) save(t testing.TB, heading string) {
	if len(r.answers) == 0 {
		return
	}
	oldHeading, kept := r.load(t)
	testOf := func(key string) string { return strings.Fields(key)[0] }
	for fresh := range r.answers {
		maps.DeleteFunc(kept, func(key, _ string) bool { return testOf(key) == testOf(fresh) })
	}
	switch {
	case len(kept) == 0:
	case heading != oldHeading:
		t.Errorf("%s is from another version, and not all of it was asked again; delete it and run the whole test", r.file)
		return
	case !someSubtestsOnly() && !t.Failed():
		t.Errorf("%s keeps answers that no subtest asked for; if these cases are gone, delete it and run the test again: %q",
			r.file, slices.Sorted(maps.Keys(kept)))
	}
	maps.Copy(kept, r.answers)
	archive := &txtar.Archive{Comment: []byte(heading)}
	for _, key := range slices.Sorted(maps.Keys(kept)) {
		if txtar.NeedsQuote([]byte(kept[key])) {
			t.Fatalf("the answer for %s has a line that txtar would take for a file's name", key)
		}
		archive.Files = append(archive.Files, txtar.File{Name: key, Data: []byte(kept[key])})
	}
	Must(t, os.MkdirAll(filepath.Dir(r.file), 0o755))
	Must(t, os.WriteFile(r.file, txtar.Format(archive), 0o644))
}

func someSubtestsOnly() bool {
	return strings.Contains(flag.Lookup("test.run").Value.String(), "/") || flag.Lookup("test.skip").Value.String() != ""
}

// FixedGit returns variables that keep git from the user's settings, and give
// the same files the same commit on every machine.
func FixedGit() []string {
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_DEFAULT_HASH=sha1"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=Test", role+"_EMAIL=test@example.test", role+"_DATE=2026-01-01T00:00:00Z")
	}
	return env
}
