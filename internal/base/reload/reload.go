// Package reload keeps a value up to date with the files that it is read from.
package reload

import (
	"fmt"
	"hash/fnv"
	"log/slog"
	"os"
	"sync"
	"time"
)

// checkInterval keeps a busy server from reading the files at every request.
const checkInterval = time.Second

// Files is a value that is read again when one of its files changes. If that fails, the last good value stays.
type Files[Value any] struct {
	name  string
	paths []string
	read  func() (Value, error)
	log   *slog.Logger

	mu        sync.Mutex
	value     Value
	mistake   error
	checksum  uint64
	checkedAt time.Time
}

// From starts with a value that the caller has read earlier. The name is a plural for the log, such as "the rules".
func From[Value any](first Value, log *slog.Logger, name string, read func() (Value, error), paths ...string) *Files[Value] {
	return &Files[Value]{name: name, paths: paths, read: read, log: log, value: first}
}

// Open is like [From], but reads the first value itself.
func Open[Value any](log *slog.Logger, name string, read func() (Value, error), paths ...string) (f *Files[Value], err error) {
	f = &Files[Value]{name: name, paths: paths, read: read, log: log}
	f.changed()
	f.value, err = read()
	return f, err
}

// Current returns the last good value.
func (f *Files[Value]) Current() Value {
	value, _ := f.Check()
	return value
}

// Check returns the last good value, and the mistake that the files have now, if any.
func (f *Files[Value]) Check() (Value, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.checkedAt) >= checkInterval && f.changed() {
		value, err := f.read()
		if f.mistake = err; err != nil {
			f.log.Error("keeping "+f.name+" as they were", "error", err)
		} else {
			f.value = value
		}
	}
	return f.value, f.mistake
}

// changed compares the content as well as the time, since a copy or a change of owner can leave the time as it was.
func (f *Files[Value]) changed() bool {
	hash, before := fnv.New64a(), f.checksum
	for _, path := range f.paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // Reading a pipe would empty it.
			content, err := os.ReadFile(path)
			fmt.Fprintf(hash, "%s %d %v %s", path, info.ModTime().UnixNano(), err, content)
		}
	}
	f.checksum, f.checkedAt = hash.Sum64(), time.Now()
	return f.checksum != before
}
