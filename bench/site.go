package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// site is a scratch folder with the built commands in it.
type site struct{ dir string }

func newSite(ctx context.Context, parent string) (s site, err error) {
	if s.dir, err = os.MkdirTemp(parent, "runtrail-bench-"); err != nil {
		return s, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-o", s.dir, "./cmd/...")
	build.Dir, build.Stderr = samples.Root(), os.Stderr
	return s, build.Run()
}

func (s site) remove() { _ = os.RemoveAll(s.dir) }

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.path(name), args...)
	cmd.Stderr = os.Stderr
	return cmd
}

// serve starts "runtrail serve" as it is by default, but for its addresses.
func (s site) serve(ctx context.Context, data string, flags ...string) (*runtrail, error) {
	r := &runtrail{data: data}
	r.cmd = s.command(ctx, "runtrail", append([]string{"serve", "--data", data, "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"}, flags...)...)
	output, err := r.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := r.cmd.Start(); err != nil {
		return nil, err
	}
	r.natsURL, r.url = printedAddresses(output)
	if r.client, err = api.NewClient(api.Login{Server: r.url}); err != nil {
		return nil, fmt.Errorf("runtrail serve did not start: %w", r.stop())
	}
	return r, nil
}

func printedAddresses(output io.Reader) (nats, dashboard string) {
	for lines := bufio.NewScanner(output); dashboard == "" && lines.Scan(); {
		switch label, address, _ := strings.Cut(lines.Text(), ":"); label {
		case "Shippers":
			nats = strings.TrimSpace(address)
		case "Dashboard":
			dashboard = strings.TrimSpace(address)
		}
	}
	return nats, dashboard
}

func terminate(cmd *exec.Cmd) error {
	return errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
}
