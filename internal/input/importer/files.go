package importer

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// Files imports files, and supplies what they do not say.
type Files struct {
	Importer *Importer
	// Certname and Time are for inputs that have none, and may be zero.
	Certname string
	Time     time.Time
	Labels   []string
	// Compiler wrote the server's logs, and Zone is that of their times if they name none.
	Compiler string
	Zone     *time.Location
	// Done is told of each file that has been read, and Guessed of each whose
	// times lack a year or a zone, with the first of them as it was taken.
	Done    func()
	Guessed func(path string, taken time.Time)

	untimed int
}

type heldRun struct {
	origin string
	run    *run.Run
}

// Import returns once everything can be queried.
func (f *Files) Import(ctx context.Context, results iter.Seq[input.Result]) error {
	// Runs from logs go last, so that the server can tell which ones a report covers.
	var held [][]heldRun
	for result := range results {
		records, inexact := f.classify(result)
		for _, record := range records {
			if err := f.Importer.Add(ctx, result.Path, record); err != nil {
				return err
			}
		}
		if err := f.importEntries(ctx, result); err != nil {
			return err
		}
		held = append(held, inexact)
		f.Done()
	}
	return f.sendHeld(ctx, slices.DeleteFunc(held, func(runs []heldRun) bool { return len(runs) == 0 }))
}

// sendHeld starts a new batch for a file about a node that the last batch has, since
// two logs can tell of one run.
func (f *Files) sendHeld(ctx context.Context, files [][]heldRun) error {
	if err := f.Importer.Flush(ctx); err != nil {
		return err
	}
	hosts := map[string]bool{}
	for _, runs := range files {
		if slices.ContainsFunc(runs, func(h heldRun) bool { return hosts[shortName(h.run.Certname)] }) {
			if err := f.Importer.Flush(ctx); err != nil {
				return err
			}
			clear(hosts)
		}
		for _, h := range runs {
			hosts[shortName(h.run.Certname)] = true
			if err := f.Importer.Add(ctx, h.origin, queue.Record{Run: h.run}); err != nil {
				return err
			}
		}
	}
	return f.Importer.Flush(ctx)
}

func shortName(certname string) string {
	short, _, _ := strings.Cut(certname, ".")
	return short
}

// classify returns what can be sent now, and the runs that come from no report. It rejects the rest.
func (f *Files) classify(result input.Result) (records []queue.Record, inexact []heldRun) {
	problems := result.Problems
	switch {
	case len(result.LogRuns)+len(result.ServerLog) > 0:
	case len(result.Lookups) > 0:
		problems = append(problems, errors.New("it is lookup output, which belongs to no run: read it with runtrail check"))
	case len(result.Skips) > 0:
		problems = append(problems, fmt.Errorf("it holds no run, because the agent skipped it: %s", result.Skips[0].Why))
	}
	for _, facts := range result.Facts {
		labels := facts.Labels(f.Labels)
		if err := f.fillCertname(&labels.Certname); err != nil {
			problems = append(problems, err)
		} else if err := labels.Validate(); err != nil {
			problems = append(problems, err)
		} else {
			records = append(records, queue.Record{Labels: labels})
		}
	}
	for _, r := range append(result.Runs, f.logRuns(result)...) {
		if r.Input == run.FromReport {
			records = append(records, queue.Record{Run: r})
		} else if err := f.complete(r); err != nil {
			problems = append(problems, err)
		} else {
			inexact = append(inexact, heldRun{result.Path, r})
		}
	}
	for _, problem := range slices.CompactFunc(problems, func(a, b error) bool { return a.Error() == b.Error() }) {
		f.Importer.Reject(result.Path, problem)
	}
	return records, inexact
}

// logRuns lets the operator's certname stand for a host name from a prompt or from
// syslog, unless the log has several hosts and this is another one.
func (f *Files) logRuns(result input.Result) (runs []*run.Run) {
	severalHosts := slices.ContainsFunc(result.LogRuns, func(r agentlog.Run) bool {
		return shortName(r.Certname) != shortName(result.LogRuns[0].Certname)
	})
	for _, r := range result.LogRuns {
		if f.Certname != "" && !r.NamedByPuppet && (!severalHosts || r.Certname == shortName(f.Certname)) {
			r.Certname = f.Certname
		}
		runs = append(runs, r.Run)
	}
	if i := slices.IndexFunc(result.LogRuns, func(r agentlog.Run) bool { return r.PartialTime }); i >= 0 {
		f.Guessed(result.Path, result.LogRuns[i].StartedAt)
	}
	return runs
}

func (f *Files) fillCertname(certname *string) error {
	if *certname == "" {
		*certname = f.Certname
	}
	if *certname == "" {
		return errors.New("it names no node: give one with --certname")
	}
	return nil
}

func (f *Files) complete(r *run.Run) error {
	err := f.fillCertname(&r.Certname)
	switch {
	case r.StartedAt.IsZero() && f.Time.IsZero() && err != nil:
		return errors.New("it names no node and has no times: give them with --certname and --time")
	case r.StartedAt.IsZero() && f.Time.IsZero():
		return fmt.Errorf("it has no times: say when the run began with --time, such as --time '%s'", time.Now().Format("2006-01-02 15:04"))
	case err != nil:
		return err
	case r.StartedAt.IsZero():
		// A second apart, which keeps them in order and each its own run.
		r.StartedAt = f.Time.Add(time.Duration(f.untimed) * time.Second).UTC()
		f.untimed++
	}
	return r.Validate()
}
