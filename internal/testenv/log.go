package testenv

import (
	"log/slog"
	"strings"
	"sync"
	"testing"
)

// Log returns a logger whose output is shown if the test fails.
func Log(t testing.TB) *slog.Logger { return NewOutput(t).Logger() }

// Output collects what something prints, from any goroutine.
type Output struct {
	mutex sync.Mutex
	text  strings.Builder
}

// NewOutput returns an output that is shown if the test fails.
func NewOutput(t testing.TB) *Output {
	output := &Output{}
	t.Cleanup(func() {
		if text := output.String(); t.Failed() && text != "" {
			t.Log("output:\n" + text)
		}
	})
	return output
}

func (o *Output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

// Logger returns a logger that writes here.
func (o *Output) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(o, nil)) }

// WaitFor waits until the output holds text.
func (o *Output) WaitFor(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the output says "+text, func() bool { return strings.Contains(o.String(), text) })
}
