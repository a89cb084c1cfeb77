package testenv

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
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

	peer    Peer
	file    string
	mu      sync.Mutex
	answers map[string]string
}

// Record opens testdata/records/<peer>/<test>.txtar. Call it once, in a top-level test.
func (p Peer) Record(t testing.TB) *Record {
	t.Helper()
	r := &Record{Path: os.Getenv(p.Variable), peer: p, answers: map[string]string{}}
	r.file = filepath.Join(Root(), "testdata", "records", p.Name, t.Name()+".txtar")
	switch {
	case r.Path == "":
		archive, err := txtar.ParseFile(r.file)
		Must(t, err)
		for _, f := range archive.Files {
			r.answers[f.Name] = string(f.Data)
		}
	case *Update:
		version := strings.TrimSpace(p.Version(t, r.Path))
		t.Cleanup(func() { r.save(t, version) })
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

func (r *Record) save(t testing.TB, version string) {
	if t.Skipped() {
		return
	}
	archive := &txtar.Archive{Comment: fmt.Appendf(nil, "The answers of %s %s.\n", r.peer.Name, version)}
	for _, key := range slices.Sorted(maps.Keys(r.answers)) {
		archive.Files = append(archive.Files, txtar.File{Name: key, Data: []byte(r.answers[key])})
	}
	Must(t, os.MkdirAll(filepath.Dir(r.file), 0o755))
	Must(t, os.WriteFile(r.file, txtar.Format(archive), 0o644))
}
