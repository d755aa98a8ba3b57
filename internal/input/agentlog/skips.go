package agentlog

import (
	"cmp"
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Skip tells of the attempts for which a host's agent made no run, since its last one.
type Skip struct {
	Certname string
	// Why is that of the last attempt, in Puppet's words.
	Why      string
	Attempts int
}

// skipsSinceRuns leaves out those that a run has followed, which show only that the agent was busy or was enabled again.
func skipsSinceRuns(entries []*entry, runs []Run) (skips []Skip) {
	lastRun := map[string]Run{}
	for _, r := range runs {
		if host := r.first.stream.host; lastRun[host].Run == nil || r.last.number > lastRun[host].last.number {
			lastRun[host] = r
		}
	}
	for _, e := range entries {
		before := lastRun[e.stream.host]
		if e.message.Kind != puppetmsg.Skipped || before.Run != nil && before.last.number > e.number {
			continue
		}
		certname := e.stream.host
		if before.Run != nil {
			certname = cmp.Or(before.Certname, certname)
		}
		i := slices.IndexFunc(skips, func(s Skip) bool { return s.Certname == certname })
		if i < 0 {
			i, skips = len(skips), append(skips, Skip{Certname: certname})
		}
		skips[i].Why, skips[i].Attempts = e.message.Detail, skips[i].Attempts+1
	}
	return skips
}
