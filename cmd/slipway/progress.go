package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/slipway/slipway/internal/printable"
)

const (
	// progressDelay keeps quick work from flickering.
	progressDelay = 300 * time.Millisecond
	clearLine     = "\r\x1b[K"
)

// progress is one line on a terminal that names the running step.
// A nil progress shows nothing.
type progress struct {
	step       atomic.Pointer[string]
	quit, done chan struct{}
}

func startProgress(out *os.File) *progress {
	p := &progress{quit: make(chan struct{}), done: make(chan struct{})}
	p.show("starting")
	go p.draw(out)
	return p
}

func (p *progress) draw(out *os.File) {
	defer close(p.done)
	began, frames := time.Now(), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	for frame, pause := 0, progressDelay; ; frame, pause = frame+1, 100*time.Millisecond {
		select {
		case <-p.quit:
			if frame > 0 {
				fmt.Fprint(out, clearLine)
			}
			return
		case <-time.After(pause):
		}
		line := []rune(fmt.Sprintf("%c %.0fs %s", frames[frame%len(frames)], time.Since(began).Seconds(), *p.step.Load()))
		// A line that wraps cannot be cleared.
		if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 1 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprint(out, clearLine, string(line))
	}
}

func (p *progress) show(step string) {
	if p != nil {
		step = strings.Join(strings.Fields(printable.Text(step)), " ")
		p.step.Store(&step)
	}
}

func (p *progress) stop() {
	if p != nil {
		close(p.quit)
		<-p.done
	}
}
