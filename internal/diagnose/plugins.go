package diagnose

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Drift is one lasting change that a run made to the node's plugins. A later
// gain with the same key undoes a loss.
type Drift struct {
	// Key is the path, followed by the checksum for an overwritten file. A directory
	// stands for all that it holds, because Puppet logs its removal in one line.
	Key  string
	Lost bool
	// Files counts what a gain brought. The log does not say what a loss took.
	Files uint32
	// Time is that of the loss, or of the gain's last download.
	Time time.Time
}

// pluginSync replays a run's plugin changes to find those that undo one another.
type pluginSync struct {
	removedLines, addedLines, overwrittenLines uint32

	paths map[string]*pluginPath
	// restored holds the files that were removed or overwritten and then put back.
	restored    map[string]bool
	churn, sync Span
	// first means that the node had no plugins before this run.
	first bool
}

// topFolder is there on any node that has synced a module.
var topFolder = regexp.MustCompile(`/lib/(?:puppet|facter)$`)

// pluginPath is what one run did to one file or directory.
type pluginPath struct {
	// removed, added and overwritten hold the first removal, and the last of the others.
	removed, added, overwritten step
	lastRemoved                 int
	isFile                      bool
	// replacedAt has the time at which each checksum was first overwritten.
	replacedAt    map[string]time.Time
	firstSum, sum string
}

// step places a change in the run. Order is 0 for one that never happened.
type step struct {
	order int
	time  time.Time
}

func (p *pluginSync) lines() int    { return int(p.removedLines + p.addedLines + p.overwrittenLines) }
func (p *pluginSync) changed() bool { return p.lines() > 0 }

func (p *pluginSync) apply(change puppetmsg.PluginChange, at time.Time) {
	if !p.changed() {
		p.paths, p.restored, p.sync.From = map[string]*pluginPath{}, map[string]bool{}, at
	}
	p.sync.To = at
	now := step{p.lines() + 1, at}
	path := p.paths[change.Path]
	if path == nil {
		path = &pluginPath{}
		p.paths[change.Path] = path
	}

	switch change.Action {
	case puppetmsg.PluginRemoved:
		p.removedLines++
		path.removed, path.lastRemoved = cmp.Or(path.removed, now), now.order
	case puppetmsg.PluginDirectoryAdded:
		p.addedLines++
		path.added = now
		p.first = p.first || p.removedLines+p.overwrittenLines == 0 && topFolder.MatchString(change.Path)
	case puppetmsg.PluginFileAdded:
		p.addedLines++
		path.added, path.isFile = now, true
		for _, holder := range p.holders(change.Path) {
			if holder.removed.order > 0 {
				p.restore(change.Path, holder.removed.time, at)
			}
		}
	case puppetmsg.PluginOverwritten:
		p.overwrittenLines++
		if lostAt, wasThere := path.replacedAt[change.NewSum]; wasThere {
			p.restore(change.Path, lostAt, at)
		}
		if path.replacedAt == nil {
			path.replacedAt, path.firstSum = map[string]time.Time{}, change.OldSum
		}
		path.replacedAt[change.OldSum] = cmp.Or(path.replacedAt[change.OldSum], at)
		path.overwritten, path.sum = now, change.NewSum
	case puppetmsg.PluginOther, puppetmsg.PluginFailed:
	}
}

func (p *pluginSync) restore(path string, lostAt, backAt time.Time) {
	if len(p.restored) == 0 || lostAt.Before(p.churn.From) {
		p.churn.From = lostAt
	}
	p.churn.To = backAt
	p.restored[path] = true
}

// holders yields the path and the directories above it, innermost first, as far
// as the run touched them.
func (p *pluginSync) holders(name string) iter.Seq2[string, *pluginPath] {
	return func(yield func(string, *pluginPath) bool) {
		for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
			if path := p.paths[name[:end]]; path != nil && !yield(name[:end], path) {
				return
			}
		}
	}
}

func (p *pluginSync) churnSeconds() *float64 {
	switch {
	case len(p.restored) == 0:
		return new(0.0)
	case p.churn.From.IsZero() || p.churn.To.IsZero():
		return nil
	}
	return new(max(0, p.churn.To.Sub(p.churn.From).Seconds()))
}

// drift returns the changes that were still in force when the run ended.
func (p *pluginSync) drift() []Drift {
	var drift []Drift
	gains := map[string]Drift{}
	for name, path := range p.paths {
		switch {
		case path.lastRemoved > path.added.order:
			if path.added.order == 0 || path.removed.order < path.added.order {
				drift = append(drift, Drift{Key: name, Lost: true, Time: path.removed.time})
			}
		case path.added.order > 0:
			if root, lasting := p.gainedUnder(name); lasting && path.isFile {
				gain := gains[root]
				gains[root] = Drift{Key: root, Files: gain.Files + 1, Time: later(gain.Time, path.added.time)}
			}
		case path.sum != path.firstSum:
			drift = append(drift,
				Drift{Key: name + path.firstSum, Lost: true, Time: path.replacedAt[path.firstSum]},
				Drift{Key: name + path.sum, Files: 1, Time: path.overwritten.time})
		}
	}
	for _, gain := range gains {
		drift = append(drift, gain)
	}
	slices.SortFunc(drift, func(a, b Drift) int { return strings.Compare(a.Key, b.Key) })
	return drift
}

// gainedUnder returns the outermost new directory that holds an added path. The
// gain is not a lasting one if this run had removed the path, or went on to.
func (p *pluginSync) gainedUnder(name string) (root string, lasting bool) {
	for holderName, holder := range p.holders(name) {
		if holder.removed.order > 0 {
			return "", false
		}
		if holder.added.order > 0 {
			root = holderName
		}
	}
	return root, true
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
