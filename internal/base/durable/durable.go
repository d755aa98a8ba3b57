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
	path := filepath.Join(dir, ".runtrail-room")
	defer os.RemoveAll(path)
	return os.WriteFile(path, make([]byte, size), 0o600)
}

var (
	// ErrInUse means that another process holds the folder.
	ErrInUse = errors.New("in use")
	// ErrOtherVersion means that the folder's layout is not the one that this program knows.
	ErrOtherVersion = errors.New("run the newer release that wrote it")
	// ErrOtherOwner means that root was about to write in another user's folder.
	ErrOtherOwner = errors.New("run this as that user, with sudo -u, since it could not read what root writes")
)

// Own creates a folder of that version if need be, with private subfolders, and holds it
// until the result is closed or the process ends. It does not touch one of another version.
func Own(dir, version string, subfolders ...string) (io.Closer, error) {
	isNew, err := checkVersion(dir, version)
	if err != nil {
		return nil, err
	}
	if !isNew {
		if err := checkOwner(dir); err != nil {
			return nil, err
		}
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	if isNew {
		err = Write(filepath.Join(dir, versionFile), strings.NewReader(version+"\n"))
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

// Examine says why [Own] would fail, short of the folder's being in use, or why size bytes would not fit there. It creates no folder.
func Examine(dir, version string, size int) error {
	if _, err := checkVersion(dir, version); err != nil {
		return err
	}
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	err := CheckRoom(dir, size)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write %d MiB in %s: %w", size>>20, dir, failure.Err)
	}
	return err
}

const versionFile = "version"

func checkVersion(dir, version string) (isNew bool, err error) {
	content, err := os.ReadFile(filepath.Join(dir, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if found := strings.TrimSpace(string(content)); err == nil && found != version {
		err = fmt.Errorf("%s has version %.20q, and this release knows only %s: %w", dir, found, version, ErrOtherVersion)
	}
	return false, err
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
