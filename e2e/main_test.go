// Package e2e_test uses the built commands as an operator does.
package e2e_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// binVariable names a folder of built commands, for a copy of these tests that another has started.
const binVariable = "E2E_BIN"

var binDir = os.Getenv(binVariable)

func TestMain(m *testing.M) {
	chdb.MainIfChild()
	if binDir == "" {
		var err error
		if binDir, err = os.MkdirTemp("", "runtrail-bin-"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(binDir)
		build := exec.Command("go", "build", "-o", binDir, "./cmd/...")
		build.Dir = samples.Root()
		if output, err := build.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v\n%s", err, output))
		}
	}
	testenv.Main(m)
}

// command prepares a built command. Like a shell, it takes leading NAME=value words for variables.
func command(args ...string) *exec.Cmd {
	env := os.Environ()
	for strings.Contains(args[0], "=") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.Command(filepath.Join(binDir, args[0]), args[1:]...)
	cmd.Env, cmd.Dir = env, samples.Path("")
	return cmd
}

// expect runs a command to its end, and checks its exit code and that its output has each text.
func expect(t *testing.T, cmd *exec.Cmd, code int, texts ...string) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		t.Errorf("%s exited %d, want %d:\n%s", cmd, got, code, output)
	}
	expectText(t, string(output), texts...)
	return string(output)
}

func expectText(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

func awaitHealth(t *testing.T, url string) {
	t.Helper()
	testenv.Eventually(t, url+" answers", func() bool {
		response, err := http.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// daemon is a command that runs until it is signalled, or the test ends.
type daemon struct {
	*exec.Cmd
	output *testenv.Output
	wait   func() error
}

func start(t *testing.T, args ...string) *daemon {
	t.Helper()
	return launch(t, command(args...))
}

func launch(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{Cmd: cmd, output: testenv.NewOutput(t)}
	d.Stdout, d.Stderr, d.wait = d.output, d.output, sync.OnceValue(d.Wait)
	if err := d.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.stop(syscall.SIGTERM) })
	return d
}

func (d *daemon) stop(signal os.Signal) error {
	_ = d.Process.Signal(signal) // It may have ended already.
	return d.wait()
}

// printed waits for the address that the daemon prints after a label.
func (d *daemon) printed(t *testing.T, label string) (address string) {
	t.Helper()
	line := regexp.MustCompile(label + `: +(\S+)\n`)
	testenv.Eventually(t, "it prints "+label, func() bool {
		if match := line.FindStringSubmatch(d.output.String()); match != nil {
			address = match[1]
		}
		return address != ""
	})
	return address
}

// served is a running "runtrail serve", with its embedded NATS and ClickHouse.
type served struct {
	*daemon
	*testenv.Runtrail
}

func serve(t *testing.T, data string, flags ...string) served {
	t.Helper()
	d := start(t, append([]string{"runtrail", "serve", "--data", data, "--retention=0", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0", "--rules-interval=0"}, flags...)...)
	s := served{d, testenv.Connect(t, d.printed(t, "Dashboard"))}
	s.NATSURL = d.printed(t, "Shippers")
	return s
}
