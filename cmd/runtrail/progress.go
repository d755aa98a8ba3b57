package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/runtrail/runtrail/internal/base/human"
)

// progress draws a bar on standard error, if that is a terminal. Drawing fails
// only if the terminal does, so its errors are dropped.
type progress struct{ bar *progressbar.ProgressBar }

func (p *progress) begin(total int, unit string) {
	p.end()
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	p.bar = progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("Importing "+unit),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
}

func (p *progress) add(done int) {
	if p.bar != nil {
		_ = p.bar.Add(done)
	}
}

// say prints a line in the bar's place.
func (p *progress) say(format string, args ...any) {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	fmt.Fprintln(os.Stderr, human.OneLine(fmt.Sprintf(format, args...)))
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
