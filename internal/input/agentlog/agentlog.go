// Package agentlog finds the runs in an agent's log: console output, a --logdest
// file, syslog or the journal, as it was written or as someone pasted it.
//
// It goes in three steps. Lines become entries (entries.go, with the layouts in
// layouts.go), each process's entries are cut into runs (split.go), and a run's
// fields are read from its entries (fields.go).
package agentlog

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
)

// ErrNotLog marks a text in which no agent said anything.
var ErrNotLog = errors.New("it holds none of an agent's messages")

// Run is a run, and how far its log can be trusted for who ran it and when.
type Run struct {
	*run.Run
	// NamedByPuppet is false if the certname is only a host name from a prompt or a prefix.
	NamedByPuppet bool
	// PartialTime means that the log's times lack a year or a zone, and are the [Clock]'s guess.
	PartialTime bool

	first, last *entry
}

// Log is what a text tells of its agents.
type Log struct {
	// Runs are in the order in which they begin.
	Runs  []Run
	Skips []Skip
}

// Parse fails for a text that has neither a run nor an attempt at one.
func Parse(text []byte, clock Clock) (Log, error) {
	entries := readEntries(unwrap(string(text)), clock)
	oldestFirst(entries)
	var runs []Run
	for _, stream := range byStream(entries) {
		for _, lines := range split(stream) {
			runs = append(runs, newRun(lines))
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(a.first.number, b.first.number) })
	shareCertnames(runs)
	shareVersions(runs, entries)
	log := Log{runs, skipsSinceRuns(entries, runs)}
	switch {
	case len(log.Runs)+len(log.Skips) > 0:
		return log, nil
	case slices.ContainsFunc(entries, func(e *entry) bool { return e.message.Kind == puppetmsg.Lifetime }):
		return log, errors.New("it holds no run, only the agent's starting or stopping")
	}
	return log, ErrNotLog
}

// oldestFirst turns round the output of journalctl --reverse.
func oldestFirst(entries []*entry) {
	newestFirst := func(a, b *entry) int { return b.Time.Compare(a.Time) }
	if len(entries) == 0 || !slices.IsSortedFunc(entries, newestFirst) {
		return
	}
	if oldest := entries[len(entries)-1].Time; oldest.IsZero() || oldest.Equal(entries[0].Time) {
		return
	}
	slices.Reverse(entries)
	for i, e := range entries {
		e.number = i
	}
}

// byStream sorts out the entries of processes that wrote at the same time.
func byStream(entries []*entry) map[stream][]*entry {
	streams := map[stream][]*entry{}
	for _, e := range entries {
		streams[e.stream] = append(streams[e.stream], e)
	}
	for key, entries := range streams {
		entries = withoutEndedWait(withoutEchoes(entries))
		streams[key] = entries
		logs := logsOf(entries)
		for i, e := range entries {
			e.message = puppetmsg.MatchLog(logs, i)
		}
		tagPlugins(entries)
		for _, e := range entries {
			e.step = stepOf(e)
		}
	}
	return streams
}

// withoutEchoes is for an agent that writes to syslog and to a console that the journal captures too.
func withoutEchoes(entries []*entry) []*entry {
	type text struct{ source, message string }
	direct := map[text]bool{}
	for _, e := range entries {
		if !e.echoed {
			direct[text{e.Source, e.Message}] = true
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return e.echoed && direct[text{e.Source, e.Message}] })
}

// withoutEndedWait is for an agent that waits for its certificate and gets it, which is no failure.
func withoutEndedWait(entries []*entry) []*entry {
	signed := slices.IndexFunc(entries, func(e *entry) bool {
		return strings.HasPrefix(e.Message, "Downloaded certificate for ") && !strings.HasPrefix(e.Message, "Downloaded certificate for ca ")
	})
	if signed < 0 {
		return entries
	}
	at := entries[signed].number
	return slices.DeleteFunc(entries, func(e *entry) bool {
		return e.number < at && reasons.Find(e.Message, reasons.FromAgent) == "certificate_unsigned"
	})
}

// tagPlugins marks the files that follow "Retrieving plugin" as a report would,
// since their paths do not tell in a vardir of the site's own.
func tagPlugins(entries []*entry) {
	syncing := false
	for _, e := range entries {
		switch {
		case e.Level == "debug":
		case !strings.HasPrefix(e.Source, "/File["):
			syncing = e.message.Kind == puppetmsg.Retrieving
		case syncing && len(e.Tags) == 0 && pluginFolder.MatchString(e.Source):
			e.Tags = []string{"plugin"}
		}
	}
}

var pluginFolder = regexp.MustCompile(`./(?:lib|facts\.d|locales)[/\]]`)

func logsOf(entries []*entry) []run.Log {
	logs := make([]run.Log, len(entries))
	for i, e := range entries {
		logs[i] = e.Log
	}
	return logs
}

// shareCertnames gives a run that knows only its host the certname that the
// host's other runs agree on. A timed log that names no host is one node's file.
func shareCertnames(runs []Run) {
	certnames := map[string][]string{}
	for _, r := range runs {
		if host := r.first.stream.host; r.NamedByPuppet && !slices.Contains(certnames[host], r.Certname) {
			certnames[host] = append(certnames[host], r.Certname)
		}
	}
	for i, r := range runs {
		host := r.first.stream.host
		if names := certnames[host]; len(names) == 1 && (host != "" || !r.first.Time.IsZero()) {
			runs[i].Certname, runs[i].NamedByPuppet = names[0], true
		}
	}
}

// shareVersions gives a run the version that its host's daemon last started with.
func shareVersions(runs []Run, entries []*entry) {
	versions := map[string]string{}
	for _, r := range runs {
		for ; len(entries) > 0 && entries[0].number < r.first.number; entries = entries[1:] {
			if m := entries[0].message; m.Kind == puppetmsg.Lifetime && m.Subject != "" {
				versions[entries[0].stream.host] = m.Subject
			}
		}
		r.PuppetVersion = versions[r.first.stream.host]
	}
}
