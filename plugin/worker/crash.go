package worker

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/slipway/slipway/internal/limit"
	"github.com/slipway/slipway/internal/watchdog"
)

// maxLine is the most bytes of a worker's line that an error quotes.
const maxLine = 300

var (
	fatalLine   = regexp.MustCompile(`^(fatal error|panic|runtime/cgo|SIG[A-Z]+): `)
	outOfMemory = regexp.MustCompile(`out of memory|cannot allocate memory|pthread_create failed`)
)

// crashLog watches a worker's standard error for the reason of a crash. The
// rest, such as the libraries' notices and Go's stack dump, is dropped.
type crashLog struct {
	mu    sync.Mutex
	line  []byte
	fatal string
}

func (w *crashLog) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(p) {
		w.line = append(w.line, piece[:min(len(piece), maxLine-len(w.line))]...)
		if piece[len(piece)-1] != '\n' {
			continue
		}
		if line := strings.TrimSpace(string(w.line)); w.fatal == "" && fatalLine.MatchString(line) {
			w.fatal = line
		}
		w.line = w.line[:0]
	}
	return len(p), nil
}

func (w *crashLog) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fatal = ""
}

func (w *crashLog) explain(state *os.ProcessState, memory limit.Size) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case strings.Contains(w.fatal, string(watchdog.StackOverflow)):
		return watchdog.StackOverflow.Explain(memory).Error()
	case outOfMemory.MatchString(w.fatal) && memory > 0:
		return watchdog.HeapExhausted.Explain(memory).Error()
	case w.fatal != "":
		return "the renderer crashed: " + w.fatal
	}
	return "the renderer ended unexpectedly (" + state.String() + ")"
}
