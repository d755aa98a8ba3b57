// Package durable keeps files whole through a crash, and folders to one process and its owner.
package durable

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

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

// CheckRoom says so if the disk cannot take size more bytes in dir. It tries, which also meets a quota.
func CheckRoom(dir string, size int) error {
	path := filepath.Join(dir, "room")
	defer os.RemoveAll(path)
	return os.WriteFile(path, make([]byte, size), 0o600)
}

var (
	// ErrInUse means that another process holds the folder.
	ErrInUse = errors.New("in use")
	// ErrOtherVersion means that the folder's layout is not the one that this program knows.
	ErrOtherVersion = errors.New("run the newer release that wrote it")
)

// Own creates a folder of that version if need be, with private subfolders, and holds it
// until the result is closed or the process ends. It does not touch one of another version.
func Own(dir, version string, subfolders ...string) (io.Closer, error) {
	versionFile := filepath.Join(dir, "version")
	content, err := os.ReadFile(versionFile)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return nil, err
	}
	if found := strings.TrimSpace(string(content)); !isNew && found != version {
		return nil, fmt.Errorf("%s has version %.20q, and this release knows only %s: %w", dir, found, version, ErrOtherVersion)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	if isNew {
		err = Write(versionFile, strings.NewReader(version+"\n"))
	}
	for _, name := range subfolders { // The folder itself may be shared, or a mount point.
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(path, 0o700), os.Chmod(path, 0o700))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func lockFolder(dir string) (io.Closer, error) {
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
