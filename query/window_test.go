package query_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// The window is from 22:15 to 23:00. Each node's first run is before it, at 22:00.
func TestChangeWindow(t *testing.T) {
	cases := map[string]struct{ runs, want string }{
		"in-time":       {"ok B", "in_time"},
		"second-try":    {"ok -10m B+package B", "in_time"},
		"failed-after":  {"ok -10m B B+package", "in_time"},
		"harmless":      {"ok B+denied", "in_time"},
		"late":          {"ok 29m58s B", "late"},
		"but-for-churn": {"blue 29m46s B+blue+denied", "late_for_churn"},
		"late-anyway":   {"blue 29m58s B+blue+denied", "late"},
		"cached":        {"ok B+broken", "fell_back"},
		"failed":        {"ok B+package", "failed"},
		"noop":          {"ok B+noop", "noop"},
		"old-commit":    {"ok A", "other_code"},
		"frozen":        {"B frozen", "other_code"},
		"caught-up":     {"ok 1h B", "never_ran"},
		"gone":          {"B", "never_ran"},
		"apply-only":    {"ok apply", "never_ran"},
		"no-commit":     {"apply apply", "unknown"},
		"built-later":   {"2h B", ""},
	}
	s := testenv.Start(t)
	var runs []*run.Run
	for certname, c := range cases {
		runs = append(runs, play(certname, c.runs)...)
	}
	s.Store(t, append(runs, playRecent(-365*day, "clock-ahead", "ok")...)...)

	const window = " FROM change_window(since = '2026-03-02 22:15:00', until = '2026-03-02 23:00:00', commit = '%s')"
	found := map[string]string{}
	for _, row := range s.Rows(t, "SELECT certname, outcome"+fmt.Sprintf(window, "BBBBBB2f00d")) {
		certname, outcome, _ := strings.Cut(row, " ")
		found[certname] = outcome
	}
	for certname, c := range cases {
		if found[certname] != c.want {
			t.Errorf("%s (%s): found %q, want %q", certname, c.runs, found[certname], c.want)
		}
	}
	s.Expect(t, "SELECT certname, outcome, toStartOfMinute(applied_at)"+fmt.Sprintf(window, "")+" WHERE certname IN ('caught-up', 'gone', 'old-commit') ORDER BY certname",
		"caught-up never_ran 2026-03-02T23:30:00Z", "gone never_ran null", "old-commit in_time 2026-03-02T22:30:00Z")
	s.Expect(t, "SELECT outcome FROM change_window(since = now() - 1800, until = now() + 60, commit = '') WHERE certname = 'clock-ahead'", "in_time")
}
