package build

import (
	"io"
	"strings"
	"sync"
)

// What an error shows of a step's output.
const (
	tailBytes = 2000
	tailLines = 20
)

// stepLog passes a step's output on, and keeps the end of it.
type stepLog struct {
	echo io.Writer
	hide func(string) string

	mu  sync.Mutex
	end []byte
}

func (l *stepLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end = append(l.end, p...)
	if extra := len(l.end) - 4*tailBytes; extra > 0 {
		l.end = append(l.end[:0], l.end[extra:]...)
	}
	return l.echo.Write(p)
}

// tail returns the last lines, indented, to follow an error message.
func (l *stepLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Hiding comes first: a cut could leave half a path.
	text := strings.TrimSpace(l.hide(string(l.end)))
	if text == "" {
		return ""
	}
	if len(text) > tailBytes {
		text = "…" + text[len(text)-tailBytes:]
	}
	lines := strings.Split(strings.ToValidUTF8(text, "?"), "\n")
	return "\n  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}
