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

// idleChecker logs why no reports come, since a shipper with nothing to send looks healthy.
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

// disabledInConf means that a setting in this puppet.conf turns reports off.
type disabledInConf struct {
	error
	conf string
}

// check must not run during a poll, whose results it reads.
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

// lastChange is when a report last came, or zero. A node's folder counts even if its reports were deleted.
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

// withReportsHint points to the server's reports setting as the likely cause. conf is nil if it cannot be read.
func withReportsHint(found string, conf *puppetconf.Conf) error {
	if conf == nil {
		return fmt.Errorf("%s: see that Puppet Server's reports setting includes store, which from OpenVox 9 it does not by default", found)
	}
	return fmt.Errorf("%s, and %s: if agents have run here since, restart Puppet Server with store in that setting", found, conf.DescribeReports())
}
