package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// The window is from 22:15 to 23:00. Each node's first run is before it, at 22:00.
func TestChangeWindow(t *testing.T) {
	cases := map[string]struct{ runs, want string }{
		"in-time":       {"ok B", "in_time"},
		"second-try":    {"ok -10m B+package B", "in_time"},
		"failed-after":  {"ok -10m B B+package", "failed"},
		"went-back":     {"ok -10m B A", "other_code"},
		"moved-away":    {"ok -10m B green+C", "other_code"},
		"moved-on":      {"ok -10m B C", "in_time"},
		"dry-after":     {"ok -10m B B+noop", "in_time"},
		"straddles":     {"ok -15m2s B", "in_time"},
		"undone-before": {"B -25m B+package", "never_ran"},
		"tags":          {"ok B+tags", "partial"},
		"skip-tags":     {"ok B+skips", "partial"},
		"scheduled":     {"skips B+skips", "in_time"},
		"previewed":     {"ok preview+B", "never_ran"},
		"moved-later":   {"blue 1h green", "never_ran"},
		"harmless":      {"ok B+denied", "in_time"},
		"late":          {"ok 29m58s B", "late"},
		"but-for-churn": {"blue 29m46s B+blue+denied", "late_for_churn"},
		"late-anyway":   {"blue 29m58s B+blue+denied", "late"},
		"cached":        {"ok B+broken", "fell_back"},
		"failed":        {"ok B+package", "failed"},
		"noop":          {"ok B+noop", "noop"},
		"old-commit":    {"ok A", "other_code"},
		"frozen":        {"A frozen", "other_code"},
		"caught-up":     {"ok 1h B", "never_ran"},
		"gone":          {"A", "never_ran"},
		"had-it":        {"B", "in_time"},
		"apply-only":    {"ok apply", "never_ran"},
		"no-commit":     {"apply apply", "unknown"},
		"built-later":   {"2h B", ""},
	}
	s := testenv.Start(t)
	var runs []*run.Run
	for certname, c := range cases {
		runs = append(runs, play(certname, c.runs)...)
	}
	runs = slices.Concat(runs, playRecent(-365*day, "clock-ahead", "ok"), playRecent(3*day+time.Minute, "clock-behind", "ok"))
	s.StoreRecords(t, append(queue.RunRecords(runs), beating(run.Heartbeat{Certname: "clock-behind", EverySeconds: 300, SentAt: time.Now().Add(-3 * day)}))...)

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
	s.Expect(t, "SELECT outcome FROM change_window(since = now() - 1800, until = now() + 60, commit = '') WHERE certname LIKE 'clock-%'", "in_time", "in_time")
	s.Expect(t, "SELECT environment, environments"+fmt.Sprintf(window, "")+" WHERE certname = 'moved-later'", `blue ["blue"]`)
}
