package shipper

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/input/serverlog"
)

// packTime is how long a rotated log may take to be compressed. One that cannot be read after that is damaged.
const packTime = time.Minute

// logFile is the server's log, or one that has been rotated.
type logFile struct {
	path  string
	head  serverlog.Head
	stamp stamp
}

// mayMend reports whether a file that cannot be read may be one that is being compressed.
func (f logFile) mayMend() bool {
	info, err := os.Stat(f.path)
	return err != nil || time.Since(info.ModTime()).Abs() < packTime
}

// archives finds the rotated logs, whatever logback or logrotate has called them.
type archives struct {
	// heads spares opening them all at each poll. It has the zero head for a file that is no such log.
	heads map[stamp]serverlog.Head
}

// from returns the one that begins with first, if it is there, and then the later ones in their order. It leaves out the current log.
func (a *archives) from(path string, first, current serverlog.Head) (files []logFile, err error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	heads := map[stamp]serverlog.Head{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || !isRotatedFrom(filepath.Base(path), entry.Name()) {
			continue
		}
		file := logFile{filepath.Join(filepath.Dir(path), entry.Name()), a.heads[stampOf(info)], stampOf(info)}
		if file.head.At.IsZero() {
			file.head, _ = serverlog.ReadHead(file.path, time.Local) // While it is compressed, the plain one is there too.
		}
		if heads[file.stamp] = file.head; file.head.Is(first) || file.head.At.After(first.At) && !file.head.Is(current) {
			files = append(files, file)
		}
	}
	a.heads = heads
	slices.SortFunc(files, func(a, b logFile) int {
		return cmp.Or(a.head.At.Compare(b.head.At), strings.Count(a.path, ".gz")-strings.Count(b.path, ".gz"))
	})
	return slices.CompactFunc(files, func(a, b logFile) bool { return a.head.Is(b.head) }), err
}

// isRotatedFrom takes puppetserver.log.1 and puppetserver-2026-03-02.0.log.gz for puppetserver.log, and not puppetserver-access.log.
func isRotatedFrom(log, name string) bool {
	rest, fits := strings.CutPrefix(name, strings.TrimSuffix(log, filepath.Ext(log)))
	rest = strings.TrimLeft(rest, "-_.")
	return fits && name != log && (strings.HasPrefix(name, log) || rest != "" && rest[0] >= '0' && rest[0] <= '9')
}
