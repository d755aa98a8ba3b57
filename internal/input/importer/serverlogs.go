package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/serverlog"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// ImportServerLogs takes the files that begin as Puppet Server's log does, and returns the others. Such a log is
// read as a stream, since it can be far larger than a report, and after the one that it was rotated from.
func (f *Files) ImportServerLogs(ctx context.Context, files []input.File) (others []input.File, err error) {
	heads := map[string]serverlog.Head{}
	var paths []string
	for _, file := range files {
		if head, isLog := serverlog.Recognise(file.Path, f.Zone); isLog && file.Path != input.Stdin {
			heads[file.Path], paths = head, append(paths, file.Path)
		} else {
			others = append(others, file)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(filepath.Dir(a), filepath.Dir(b)), heads[a].At.Compare(heads[b].At))
	})
	tracker := f.newTracker()
	for _, path := range paths {
		if err := f.importServerLog(ctx, path, tracker); err != nil {
			return nil, err
		}
		f.Done()
	}
	return others, f.addCompiles(ctx, "the server's log", tracker.Expire(time.Time{}))
}

func (f *Files) newTracker() *serverlog.Tracker {
	return &serverlog.Tracker{Compiler: f.Compiler, Zone: cmp.Or(f.Zone, time.Local), Redact: slices.Clone[[]run.Log]}
}

func (f *Files) importServerLog(ctx context.Context, path string, tracker *serverlog.Tracker) (sending error) {
	log, err := serverlog.Open(path, 0)
	if err == nil {
		defer log.Close()
		_, err = serverlog.Scan(log, true, func(e serverlog.Entry, _ int64) error {
			sending = f.addCompiles(ctx, path, tracker.Take(e))
			return sending
		})
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("it is cut off after %s, and was read up to there: copy the whole file again", tracker.Last.Format(time.RFC3339))
	}
	if err != nil && sending == nil {
		f.Importer.Reject(path, err)
	}
	return sending
}

// importEntries is for a log that has been read whole, as from standard input or a paste.
func (f *Files) importEntries(ctx context.Context, result input.Result) error {
	origin, entries, tracker := result.Path, result.ServerLog, f.newTracker()
	if len(entries) > 0 && entries[0].Thread == "" && len(result.LogRuns) == 0 {
		f.Importer.Reject(origin, serverlog.ErrOtherLayout)
	}
	for _, e := range entries {
		if err := f.addCompiles(ctx, origin, tracker.Take(e)); err != nil {
			return err
		}
	}
	return f.addCompiles(ctx, origin, tracker.Expire(time.Time{}))
}

func (f *Files) addCompiles(ctx context.Context, origin string, compiles []*run.Compile) error {
	for _, compile := range compiles {
		if !compile.IsWorthKeeping() {
			continue
		}
		if err := f.Importer.Add(ctx, origin, queue.Record{Compile: compile}); err != nil {
			return err
		}
	}
	return nil
}
