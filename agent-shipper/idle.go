package shipper

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	idleCheckInterval = time.Minute
	// quietAfter is four of Puppet's default intervals between runs.
	quietAfter = 2 * time.Hour
)

// idleChecker says why no reports come, since a shipper with nothing to send looks like one that works.
type idleChecker struct {
	sources  []source
	layouts  []puppetconf.Layout
	troubles *troubles
	log      *slog.Logger

	checkedAt  time.Time
	complainer telemetry.Complainer
	// reportedConf is the puppet.conf that the server has been told of.
	reportedConf string
}

// disabledInConf is a reason that is certain, since it stands in that puppet.conf.
type disabledInConf struct {
	error
	conf string
}

// check must not run beside a poll.
func (l *idleChecker) check() {
	if time.Since(l.checkedAt) < idleCheckInterval {
		return
	}
	l.checkedAt = time.Now()
	var why error
	for _, source := range l.sources {
		why = errors.Join(why, source.whyNoReports(l.layouts))
	}
	l.complainer.About(l.log, "no reports are coming", why)
	certain, isCertain := errors.AsType[disabledInConf](why)
	if isCertain {
		l.troubles.noteUnreadable(certain.conf, certain)
	}
	if l.reportedConf != certain.conf {
		l.troubles.forget(l.reportedConf)
		l.reportedConf = certain.conf
	}
}

func (l *lastReport) whyNoReports(layouts []puppetconf.Layout) error {
	paths := l.candidates
	if report, err := l.find(); err == nil { // Another packaging may have left its settings behind.
		paths = []string{report.path}
	}
	if conf, _ := puppetconf.ForLastReport(layouts, paths); conf != nil {
		if err := conf.CheckAgentReports(); err != nil {
			return disabledInConf{err, conf.Path}
		}
	}
	return nil
}

func (f *folder) whyNoReports(layouts []puppetconf.Layout) error {
	conf, _ := puppetconf.ForReportDir(layouts, f.path)
	if conf != nil {
		if err := conf.CheckStoresIn(f.path); err != nil {
			return disabledInConf{err, conf.Path}
		}
	}
	switch last := f.lastChange(); {
	case f.modified.IsZero() && !f.isMissing(): // It has not been listed, and the poll has said why.
	case last.IsZero():
		return withReportsHint(f.path+" has no report", conf)
	case time.Since(last) > quietAfter:
		return withReportsHint(f.path+" has had no new report for hours", conf)
	}
	return nil
}

// lastChange is zero for a tree that shows no sign of a report. An emptied folder of a node is one.
func (f *folder) lastChange() (last time.Time) {
	if f.hasFiles {
		last = f.modified
	}
	for _, child := range f.children {
		for _, changed := range []time.Time{child.modified, child.lastChange()} {
			if changed.After(last) {
				last = changed
			}
		}
	}
	return last
}

// withReportsHint adds what to look at, where the settings do not rule reports out. conf is nil if they cannot be read.
func withReportsHint(found string, conf *puppetconf.Conf) error {
	if conf == nil {
		return fmt.Errorf("%s: see that Puppet Server's reports setting includes store, which from OpenVox 9 it does not by default", found)
	}
	return fmt.Errorf("%s, and %s: if agents have run here since, restart Puppet Server with store in that setting", found, conf.DescribeReports())
}
