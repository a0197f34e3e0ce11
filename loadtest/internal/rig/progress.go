package rig

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// A progress says what is going on: on a terminal in one line that it rewrites, and elsewhere now and then.
type progress struct {
	out   io.Writer
	width int // 0 unless out is a terminal

	mu      sync.Mutex // guards everything below
	subject string
	format  string
	shownAt time.Time
}

func newProgress(out io.Writer, subject string) *progress {
	p := &progress{out: out}
	if file, ok := out.(*os.File); ok {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	p.enter(subject)
	return p
}

func (p *progress) enter(subject string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.subject, p.format = subject, ""
}

// show always shows a new step, and only some of the updates of one.
func (p *progress) show(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pause := 10 * time.Second
	if p.width > 0 {
		pause = 100 * time.Millisecond
	}
	if format == p.format && time.Since(p.shownAt) < pause {
		return
	}
	p.format, p.shownAt = format, time.Now()
	line := []rune(p.subject + ": " + fmt.Sprintf(format, args...))
	if p.width == 0 {
		_, _ = fmt.Fprintln(p.out, time.Now().Format(time.TimeOnly), string(line))
		return
	}
	_, _ = fmt.Fprint(p.out, "\r", string(line[:min(len(line), p.width-1)]), "\x1b[K")
}

// say prints a line that stays.
func (p *progress) say(format string, args ...any) {
	p.clear()
	_, _ = fmt.Fprintln(p.out, fmt.Sprintf(format, args...))
}

func (p *progress) clear() {
	if p.width > 0 {
		_, _ = fmt.Fprint(p.out, "\r\x1b[K")
	}
}
