package shipper

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/input/serverlog"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	// saveInterval is how often the place is saved while the log has nothing to send.
	saveInterval = 10 * time.Second
	// maxAwaited bounds the nodes whose facts are watched for a variable.
	maxAwaited = 10_000
)

// serverLog follows Puppet Server's log. It keeps no file open, and finds its place again by each file's first entry.
type serverLog struct {
	path     string
	facts    factsFolders
	archives archives

	// place is nil until it has been read from the spool. batch has what was read since it was saved.
	place   *logPlace
	batch   queue.Batch
	savedAt time.Time
	unsaved bool
	// finished is the rotated log that was last read to its end.
	finished stamp
}

// logPlace is saved only after the batch, so that a crash in between repeats lines instead of losing them.
type logPlace struct {
	// Head is that of the file which has been read up to Offset. It is nil before the first.
	Head   *serverlog.Head `json:"head"`
	Offset int64           `json:"offset"`
	// ReadAt is when the last entry was read, by this clock and not the log's.
	ReadAt  time.Time         `json:"read_at"`
	Tracker serverlog.Tracker `json:"tracker"`
	// Awaited has, by node, the variables that Hiera found empty. The server will not say when one is set, but the node's facts can.
	Awaited map[string][]string `json:"awaited"`
}

func (l *serverLog) poll(ctx context.Context, c *collector) error {
	if l.place == nil {
		l.load(c)
	}
	err := l.read(ctx, c)
	if err == nil {
		err = l.add(c, l.place.Tracker.Expire(l.place.Tracker.Last.Add(time.Since(l.place.ReadAt))))
	}
	if !errors.Is(err, errNotSpooled) && (len(l.batch) > 0 || l.unsaved && time.Since(l.savedAt) > saveInterval) {
		err = errors.Join(err, l.save(c))
	}
	if errors.Is(err, errNotSpooled) {
		l.place, l.batch, l.finished = nil, nil, 0
	}
	return err
}

func (l *serverLog) load(c *collector) {
	l.place = &logPlace{Awaited: map[string][]string{}}
	content, _ := os.ReadFile(c.spool.ledgerPath(l.path))
	if json.Unmarshal(content, l.place) != nil || l.place.Awaited == nil { // It begins with the current file, which only repeats lines.
		l.place = &logPlace{Awaited: map[string][]string{}}
	}
	l.place.Tracker.Compiler, l.place.Tracker.Zone, l.place.Tracker.Redact = hostName(), time.Local, c.redaction.Logs
}

func (l *serverLog) save(c *collector) error {
	place := *l.place
	place.Tracker = place.Tracker.Saved()
	content, err := json.Marshal(place)
	if err == nil && len(l.batch) > 0 {
		err = c.spool.add(l.batch)
	}
	if err == nil {
		err = durable.Write(c.spool.ledgerPath(l.path), bytes.NewReader(content))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotSpooled, err)
	}
	l.batch, l.savedAt, l.unsaved = nil, time.Now(), false
	return nil
}

// read takes the rest of the file that it was reading, then those that were rotated after it, then the current one.
func (l *serverLog) read(ctx context.Context, c *collector) error {
	head, trouble := serverlog.ReadHead(l.path, time.Local)
	if l.place.Head != nil && (trouble != nil || !head.Is(*l.place.Head)) {
		if err := l.readArchives(ctx, c, head); err != nil {
			return err
		}
	}
	switch {
	case trouble == nil:
		c.forgetProblem(l.path)
		return l.readFile(ctx, c, logFile{path: l.path, head: head})
	case errors.Is(trouble, serverlog.ErrNoEntries):
		return nil
	case errors.Is(trouble, fs.ErrNotExist):
		return l.missing()
	}
	c.noteProblem(l.path, 0, trouble)
	return nil
}

func (l *serverLog) missing() error {
	return fmt.Errorf("there is no log at %s: give --server-log the file that Puppet Server's logback.xml names", l.path)
}

func (l *serverLog) readArchives(ctx context.Context, c *collector, current serverlog.Head) error {
	files, err := l.archives.from(l.path, *l.place.Head, current)
	if err != nil {
		return withPermissionHint(err)
	}
	if (len(files) == 0 || !files[0].head.Is(*l.place.Head)) && !current.At.IsZero() {
		c.log.Warn("the log was rotated, and the old one is not beside it; any lines that were not read by then are missing",
			"path", l.path, "last_read", l.place.Tracker.Last)
	}
	for _, file := range files {
		if file.stamp == l.finished {
			continue
		}
		err := l.readFile(ctx, c, file)
		if err != nil && (errors.Is(err, errNotSpooled) || ctx.Err() != nil || file.mayMend()) {
			return err
		} else if err != nil {
			c.noteProblem(file.path, 0, err)
		}
		l.finished = file.stamp
	}
	return nil
}

func (l *serverLog) readFile(ctx context.Context, c *collector, file logFile) error {
	if l.place.Head == nil || !file.head.Is(*l.place.Head) {
		l.place.Head, l.place.Offset, l.unsaved = &file.head, 0, true
	}
	from := l.place.Offset
	log, err := serverlog.Open(file.path, from)
	if err != nil {
		return err
	}
	defer log.Close()
	if now, err := serverlog.ReadHead(file.path, time.Local); err != nil || !now.Is(file.head) {
		return fmt.Errorf("%s is being rotated", file.path)
	}
	defer c.addBusy(time.Now())
	read, err := serverlog.Scan(log, false, func(e serverlog.Entry, end int64) error {
		l.place.Offset, l.place.ReadAt, l.unsaved = from+end, time.Now(), true
		return errors.Join(l.add(c, l.place.Tracker.Take(e)), ctx.Err())
	})
	if err != nil {
		return fmt.Errorf("read %s: %w", file.path, err)
	}
	l.place.Offset = from + read
	return nil
}

func (l *serverLog) add(c *collector, compiles []*run.Compile) error {
	for _, compile := range compiles {
		if l.watchVariables(compile); !compile.IsWorthKeeping() {
			continue
		}
		records := []queue.Record{{Compile: compile}}
		c.redaction.Apply(records)
		encoded, err := queue.Encode(records...)
		if err != nil {
			return err
		}
		l.batch = append(l.batch, encoded...)
	}
	if len(l.batch) > queue.PackSize/2 {
		return l.save(c)
	}
	return nil
}

func (l *serverLog) watchVariables(compile *run.Compile) {
	awaited := l.place.Awaited[compile.Certname]
	if len(awaited) > 0 {
		if facts := l.facts.asOf(compile.Certname, compile.At); facts != nil {
			isSet := func(variable string) bool { return facts.Has(strings.TrimPrefix(variable, "::")) }
			compile.VariablesSet = slices.DeleteFunc(slices.Clone(awaited), func(variable string) bool { return !isSet(variable) })
			awaited = slices.DeleteFunc(awaited, isSet)
		}
	}
	for _, line := range compile.Logs {
		if variable := puppetmsg.EmptyVariableIn(line); variable != "" && !slices.Contains(awaited, variable) {
			awaited = append(awaited, variable)
		}
	}
	if delete(l.place.Awaited, compile.Certname); len(awaited) > 0 && compile.Certname != "" && len(l.facts) > 0 && len(l.place.Awaited) < maxAwaited {
		l.place.Awaited[compile.Certname] = awaited
	}
}

func (l *serverLog) checkStep(Config) cli.Step {
	return cli.Step{Name: "server log", Check: func(context.Context) (string, error) {
		switch _, err := serverlog.ReadHead(l.path, time.Local); {
		case errors.Is(err, fs.ErrNotExist):
			return "", l.missing()
		case errors.Is(err, serverlog.ErrNoEntries):
			return "", cli.Note(l.path + " has no entries yet")
		case err != nil:
			return "", fmt.Errorf("%s: %w", l.path, withPermissionHint(err))
		}
		return l.path + " can be read", nil
	}}
}

func (*serverLog) whyNoReports([]puppetconf.Layout) error { return nil }
