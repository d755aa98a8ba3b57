package agentlog

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// newRun fills in what a report would state and these entries show.
func newRun(entries []*entry) Run {
	first := entries[0]
	r := &run.Run{Input: run.FromLog, Logs: logsOf(entries)}
	found := Run{Run: r, first: first, last: entries[len(entries)-1]}
	if first.noop {
		r.Noop = new(true)
	}
	for _, e := range entries {
		if r.StartedAt.IsZero() {
			r.StartedAt, found.PartialTime = e.Time, e.partialTime
		}
		if r.Certname == "" && e.message.Kind != puppetmsg.Unrecognised {
			r.Certname = puppetmsg.NodeNamed(e.Message)
		}
		switch e.message.Kind {
		case puppetmsg.Applying:
			r.ConfigurationVersion = e.message.Detail
		case puppetmsg.Applied:
			if seconds, err := strconv.ParseFloat(e.message.Detail, 64); err == nil {
				r.Timings = map[string]float64{"catalog_application": seconds}
			}
		}
		addResourceEvent(r, e.Log)
	}
	found.NamedByPuppet = r.Certname != ""
	r.Certname = cmp.Or(r.Certname, first.stream.host)
	r.Status = status(entries, r.ResourceEvents)
	return found
}

func addResourceEvent(r *run.Run, line run.Log) {
	event, ok := puppetmsg.MatchResource(line)
	if !ok {
		return
	}
	// Syslog makes a record of each line of a message.
	if n := len(r.ResourceEvents); n > 0 {
		if last := r.ResourceEvents[n-1]; last.Resource == event.Resource && last.Property == event.Property && event.Status != "failure" {
			return
		}
	}
	r.ResourceEvents = append(r.ResourceEvents, event)
}

// status is what Puppet's report would say. A log that stops early can show only a failure.
func status(entries []*entry, events []run.ResourceEvent) run.Status {
	has := func(status string) bool {
		return slices.ContainsFunc(events, func(e run.ResourceEvent) bool { return e.Status == status })
	}
	applied, gaveUp, lostResources := false, false, has("failure")
	for _, e := range entries {
		switch {
		case e.message.Kind == puppetmsg.Applied:
			applied = true
		case e.step == closing, e.message.Kind == puppetmsg.CacheNotUsed, e.message.Kind == puppetmsg.NoServer && e.message.Subject != "":
			gaveUp = true
		case e.message.Kind == puppetmsg.ResourcesFailed, puppetmsg.FailedDependency(e.Log) != "", puppetmsg.IsSkipped(e.Log):
			lostResources = true
		}
	}
	switch {
	case stopsOnCertificate(entries), lostResources, gaveUp && !applied:
		return run.Failed
	case !applied:
		return run.Unknown
	case has("success"):
		return run.Changed
	}
	return run.Unchanged
}

// stopsOnCertificate is for an agent that enrols, which ends on the handshake's error with no word of its own.
func stopsOnCertificate(entries []*entry) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool { return e.step > connecting }) && slices.ContainsFunc(entries, func(e *entry) bool {
		return e.message.Kind == puppetmsg.OtherError && puppetmsg.CauseOf(e.Message) == puppetmsg.CauseCertificate
	})
}
