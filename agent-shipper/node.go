package shipper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

// lastReport follows an agent's last_run_report.yaml, wherever among the
// candidates it is or comes to be. It is polled, not watched: one stat costs
// nothing, and works before the agent has made its folders.
type lastReport struct {
	candidates []string
	// taken is the last report that was read. waiting is a newer one, for which the spool has had no room.
	taken, waiting stamp
	// named is the node of the last report that was read, since a cloned host starts with its template's.
	named atomic.Pointer[string]
	// tried is the report that certname last read.
	tried stamp
}

// certname is empty until a report can be read. It reads the report itself only if that was spooled before a restart.
func (l *lastReport) certname() string {
	if l.named.Load() == nil {
		if report, err := l.find(); err == nil && report.stamp != l.tried {
			defer debug.FreeOSMemory()
			l.tried = report.stamp
			if text, err := puppet.ReadFileText(report.path); err == nil {
				_, _ = report.format.parse(report.path, text) // The collector logs what is wrong with it.
			}
		}
	}
	return *cmp.Or(l.named.Load(), new(""))
}

func (l *lastReport) format() *format {
	naming := *reportFormat
	naming.parse = func(path string, text []byte) ([]queue.Record, error) {
		records, err := reportFormat.parse(path, text)
		if err == nil {
			l.named.Store(new(records[0].Certname()))
		}
		return records, err
	}
	return &naming
}

func (l *lastReport) poll(ctx context.Context, c *collector) error {
	newest, err := l.find()
	if err != nil || newest.stamp == l.taken {
		return err
	}
	l.replaceWaiting(newest.stamp, c)
	l.waiting = 0
	complete, err := c.collect(ctx, newest.path, []inputFile{newest})
	if complete {
		l.taken = newest.stamp
	}
	return err
}

// countLost runs in place of poll while the spool takes nothing.
func (l *lastReport) countLost(c *collector) {
	if newest, err := l.find(); err == nil && newest.stamp != l.taken {
		l.replaceWaiting(newest.stamp, c)
	}
}

func (l *lastReport) replaceWaiting(newest stamp, c *collector) {
	if l.waiting != 0 && l.waiting != newest {
		c.log.Error("a run is lost: the agent replaced its report while the spool could not take it")
		c.troubles.countDrop()
	}
	l.waiting = newest
}

// find takes the newest, because an upgrade can leave an old report behind.
func (l *lastReport) find() (inputFile, error) {
	var (
		newest fs.FileInfo
		path   string
		denied error
	)
	for _, candidate := range l.candidates {
		info, err := os.Stat(candidate)
		switch {
		case errors.Is(err, fs.ErrPermission):
			denied = err
		case err == nil && info.IsDir():
			return inputFile{}, fmt.Errorf("%s is a folder: for a server's stored reports, use --reports-dir", candidate)
		case err == nil && (newest == nil || info.ModTime().After(newest.ModTime())):
			newest, path = info, candidate
		}
	}
	switch {
	case newest != nil:
		return inputFile{path, stampOf(newest), l.format()}, nil
	case denied != nil:
		return inputFile{}, withPermissionHint(denied)
	}
	return inputFile{}, fmt.Errorf("there is no report at %s: let the agent run once, or give --report the path that "+
		`"puppet config print lastrunreport" prints`, strings.Join(l.candidates, " or "))
}
