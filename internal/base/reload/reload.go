// Package reload keeps what some files say up to date, for certificates and credentials.
package reload

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"
)

// lookInterval keeps a busy server from asking the file system at every request.
const lookInterval = time.Second

// Files is a value that is read again when one of its files changes.
type Files[Value any] struct {
	paths []string
	read  func() (Value, error)
	log   *slog.Logger

	mu       sync.Mutex
	value    Value
	stamp    string
	lookedAt time.Time
}

// Open reads the value for the first time.
func Open[Value any](log *slog.Logger, read func() (Value, error), paths ...string) (f *Files[Value], err error) {
	f = &Files[Value]{paths: paths, read: read, log: log}
	f.stamp = f.look()
	f.value, err = read()
	return f, err
}

// Current returns what the files say, or last said if they now have a mistake.
func (f *Files[Value]) Current() Value {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.lookedAt) < lookInterval {
		return f.value
	}
	if stamp := f.look(); stamp != f.stamp {
		f.stamp = stamp
		if value, err := f.read(); err != nil {
			f.log.Error("a file has changed and cannot be read; going by what it held before", "error", err)
		} else {
			f.value = value
		}
	}
	return f.value
}

func (f *Files[Value]) look() string {
	f.lookedAt = time.Now()
	var stamp strings.Builder
	for _, path := range f.paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano(), info.Mode(), isReadable(path))
		}
	}
	return stamp.String()
}

// isReadable tells of a change of owner, which leaves a file's time as it was.
func isReadable(path string) bool {
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}
