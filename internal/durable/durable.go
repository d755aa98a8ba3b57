// Package durable keeps files whole through a crash, and folders to one process.
package durable

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// Write replaces the file at path, all or nothing, and returns once that is on disk.
func Write(path string, content io.Reader) error {
	if err := atomic.WriteFile(path, content); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // Its rename writes through, and folders cannot be synced.
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// ErrInUse means that another process holds the folder.
var ErrInUse = errors.New("in use")

// Own creates a private folder if need be, and holds it for this process until
// the result is closed or the process ends.
func Own(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s is %w", dir, ErrInUse)
	}
	return lock, nil
}
