//go:build (linux || darwin) && !noembed

package chdb

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/ebitengine/purego"
	"github.com/gofrs/flock"
)

const orphanTimeout = 2 * time.Second

// ownProcessGroup keeps Ctrl-C from the engine, which must outlast the last insert.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// endWithParent is for an engine that is too busy to see its standard input end. Inserts are synced, so nothing is lost.
func endWithParent() {
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	time.Sleep(orphanTimeout)
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

// runEngine runs "clickhouse local" with an HTTP listener until standard input ends.
func runEngine(library, dir, port, nativePort string) error {
	// A service manager signals every process at once; the parent decides when this one ends.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM)
	syscall.Umask(0o077)
	go endWithParent()

	// The engine of a parent that was killed may still be shutting down.
	predecessor := flock.New(filepath.Join(dir, "lock"))
	if err := predecessor.Lock(); err != nil {
		return err
	}
	defer predecessor.Close()

	// The engine's threads inherit their confinement from this one.
	runtime.LockOSThread()
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return fmt.Errorf("load %s: %w", library, err)
	}
	if err := confineThread(dir); err != nil {
		return fmt.Errorf("confine the engine to %s: %w", dir, err)
	}

	var (
		setSignalHandlers func(enabled int32)
		commandLine       func(argc int32, argv []*byte) uintptr
		resultError       func(result uintptr) string
	)
	purego.RegisterLibFunc(&setSignalHandlers, handle, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&commandLine, handle, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, handle, "chdb_result_error")

	args := []string{
		"clickhouse", "--config-file=" + filepath.Join(dir, "config.xml"), "--path=" + dir,
		"--listen_host=127.0.0.1", "--http_port=" + port,
		"--log-level=fatal", // It overrides a level in config.xml with "trace".
	}
	script := "SYSTEM START LISTEN HTTP; SELECT count() FROM file('/dev/stdin', LineAsString)"
	if nativePort != "" {
		args, script = append(args, "--tcp_port="+nativePort), "SYSTEM START LISTEN TCP; "+script
	}
	argv, err := syscall.SlicePtrFromStrings(append(args, "--query="+script))
	if err != nil {
		return err
	}
	setSignalHandlers(0)
	result := commandLine(int32(len(argv)-1), argv)
	runtime.KeepAlive(argv)
	if message := resultError(result); message != "" {
		return fmt.Errorf("engine: %s", message)
	}
	return nil
}
