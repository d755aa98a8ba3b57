package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// childCommand is the first argument by which this binary knows that it is the engine.
const childCommand = "__clickhouse"

const (
	startTimeout = 10 * time.Minute // Loading a large store takes a while.
	stopTimeout  = 15 * time.Second
)

// MainIfChild becomes the engine, and never returns, in a process that [Start] started.
func MainIfChild() {
	if len(os.Args) != 6 || os.Args[1] != childCommand {
		return
	}
	if err := runEngine(os.Args[2], os.Args[3], os.Args[4], os.Args[5]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// child is the engine's process, from one start to its exit.
type child struct {
	cmd *exec.Cmd
	// lifeline is the engine's standard input. The engine ends when it closes,
	// so not even kill -9 of the parent leaves an orphan.
	lifeline io.Closer
	output   tail
	exited   chan struct{}
	// failedWrite is why it was killed, if it was by [Engine.checkWrites].
	failedWrite atomic.Bool
}

func (e *Engine) spawn(ctx context.Context) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(e.address)
	c := &child{cmd: exec.Command(self, childCommand, e.Library, e.Dir, port, e.NativePort), exited: make(chan struct{})}
	c.cmd.Dir = e.Dir
	// It ignores a zone in config.xml, and would take the host's, or not start if it cannot name that.
	c.cmd.Env = append([]string{"TZ=UTC"}, e.Env...)
	c.cmd.Stderr = &c.output
	c.cmd.SysProcAttr = ownProcessGroup()
	if c.lifeline, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait() // failure reads the exit status.
		close(c.exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !answers(ctx, e.address) {
		select {
		case <-c.exited:
			return nil, c.failure()
		case <-ctx.Done():
			c.stop()
			return nil, ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
	e.current.Store(c)
	return c, nil
}

func answers(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/ping", nil)
	if err != nil {
		return false
	}
	request.Close = true
	response, err := (&http.Client{Timeout: 2 * time.Second}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (c *child) stop() {
	_ = c.lifeline.Close() // It is closed already if the engine has ended.
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		_ = c.cmd.Process.Kill() // Inserts are synced, so nothing is lost.
		<-c.exited
	}
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

var (
	errKilled    = errors.New("it was killed, perhaps for want of memory")
	errPortTaken = errors.New("another program has its port")
)

// failure describes why the process ended. Call it only after it has.
func (c *child) failure() error {
	if c.failedWrite.Load() {
		return errFailedWrite
	}
	if status, ok := c.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGKILL {
		return errKilled
	}
	if strings.Contains(string(c.output), "Address already in use") {
		return errPortTaken
	}
	return fmt.Errorf("%s: %s", c.cmd.ProcessState, strings.TrimSpace(string(c.output)))
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
