package shipper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// lastReport follows an agent's last_run_report.yaml, wherever among the
// candidates it is or comes to be. It is polled, not watched: one stat costs
// nothing, and works before the agent has made its folders.
type lastReport struct {
	candidates []string
	// taken is the last report that was read, and waiting one that the spool has had no room for since.
	taken, waiting stamp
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

func (l *lastReport) miss(c *collector) {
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
		return inputFile{path, stampOf(newest), reportFormat}, nil
	case denied != nil:
		return inputFile{}, withPermissionHint(denied)
	}
	return inputFile{}, fmt.Errorf("there is no report at %s: let the agent run once, or give --report the path that "+
		`"puppet config print lastrunreport" prints`, strings.Join(l.candidates, " or "))
}

// usualReportPaths covers the vardir of every known packaging of Puppet and OpenVox.
func usualReportPaths() (paths []string) {
	vardirs := []string{
		"/opt/puppetlabs/puppet/cache", // all-in-one packages
		"/var/cache/puppet",            // Debian
		"/var/lib/puppet",              // Puppet 3
		"/var/puppet",                  // FreeBSD
		"/var/puppetlabs/puppet/cache", // OpenBSD
	}
	if runtime.GOOS == "windows" {
		base := filepath.Join(os.Getenv("ProgramData"), "PuppetLabs", "puppet")
		vardirs = []string{filepath.Join(base, "cache"), filepath.Join(base, "var")}
	}
	// Root must not take a report from a folder that others may be able to write.
	if home, err := os.UserHomeDir(); err == nil && os.Geteuid() != 0 {
		for _, vardir := range []string{".puppetlabs/opt/puppet/cache", ".puppet/cache", ".puppet/var"} {
			vardirs = append(vardirs, filepath.Join(home, vardir))
		}
	}
	for _, vardir := range vardirs {
		paths = append(paths, filepath.Join(vardir, "state", "last_run_report.yaml"))
	}
	return paths
}
