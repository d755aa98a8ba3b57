package query_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestAPreviewCountsForNothing(t *testing.T) {
	days := strings.Repeat("noop 3h ", 11)
	// Each has its previews, health, environment, commit, no-op, pending resources and findings.
	cases := map[string]struct{ runs, want string }{
		"failing":      {"blue broken preview preview", "2 failed blue aaaaaa1 false 0 []"},
		"never-worked": {"broken preview+motd", "1 failed production  false 0 []"},
		"healthy":      {"ok preview ok preview ok", "2 ok production aaaaaa1 false 0 []"},
		"bad-branch":   {"ok preview+broken+denied preview+empty", "2 ok production aaaaaa1 false 0 []"},
		"after-dry":    {"ok noop+motd preview", "1 ok production aaaaaa1 true 1 []"},
		"left-alone":   {"package 240h preview", "1 failed production aaaaaa1 false 0 []"},
		"always-noop":  {"noop noop preview+motd+exec", "0 ok green fffffe9 true 2 []"},
		"dry-failing":  {"noop noop noop+broken preview preview", "0 failed green fffffe9 true 0 []"},
		"dry-moved":    {"noop noop+broken preview preview preview", "0 ok green fffffe9 true 0 []"},
		"dry-branch":   {"noop noop preview+broken noop", "0 ok production aaaaaa1 true 0 []"},
		"went-noop":    {"ok " + days + "preview", "0 ok green fffffe9 true 0 []"},
		"untried":      {"package noop+motd noop+motd", "0 failed production aaaaaa1 true 1 []"},
		"tagged":       {"package tags tags", "0 failed production aaaaaa1 false 0 []"},
		"tagged-dry":   {"package noop+tags noop+tags", "0 failed production aaaaaa1 true 0 []"},
		"skips-it":     {"ok package skips", "0 failed production aaaaaa1 false 0 []"},
		"scheduled":    {"skips skips package skips skips", "0 ok production aaaaaa1 false 0 []"},
		"pinned":       {"blue preview+blue preview+blue", "2 ok blue aaaaaa1 false 0 []"},
		"pinned-dry":   {"blue blue+noop", "0 ok blue aaaaaa1 true 0 []"},
		"mended":       {"package noop", "0 ok production aaaaaa1 true 0 []"},
		"compiles":     {"broken noop+motd", "0 ok production aaaaaa1 true 1 []"},
	}
	s := testenv.Start(t)
	var runs []*run.Run
	for certname, c := range cases {
		story := play(certname, c.runs)
		// So that none is silent, each story ends now.
		runs = append(runs, playRecent(story[len(story)-1].StartedAt.Sub(epoch)+time.Minute, certname, c.runs)...)
	}
	late := playRecent(time.Hour, "late", "ok preview+denied")
	s.Store(t, append(runs, late[1])...)
	const state = `SELECT previews, health, environment, code_commit, noop, resources_pending, findings FROM node_health
		JOIN (SELECT certname, countIf(preview) AS previews FROM runs GROUP BY certname) AS p USING (certname) WHERE certname = `
	for certname, c := range cases {
		s.Expect(t, state+"'"+certname+"'", c.want)
	}
	s.Expect(t, "SELECT DISTINCT certname FROM node_problems("+always+") WHERE active ORDER BY certname",
		"compiles", "dry-branch", "dry-failing", "dry-moved", "failing", "late", "left-alone", "mended", "never-worked", "skips-it", "tagged", "tagged-dry", "untried")
	s.Expect(t, "SELECT count() FROM compared_findings("+always+")", "0")

	// Only the run before it shows that this one was a preview.
	s.Store(t, late[0])
	s.Expect(t, state+"'late'", "1 ok production aaaaaa1 false 0 []")
	s.Expect(t, "SELECT sum(runs) = (SELECT countIf(NOT preview) FROM runs), sum(fallback_runs) FROM fallback_rate("+always+", step = 3600)", "1 0")
	s.Expect(t, "SELECT sum(runs) = (SELECT countIf(NOT preview) FROM runs), sum(fallback_runs) FROM stored_half_hours FINAL", "1 0")
	s.Expect(t, "SELECT count() FROM run_problems WHERE certname IN ('late', 'bad-branch')", "0")

	// And this one that it was none.
	s.Store(t, playRecent(45*time.Minute, "late", "green")...)
	s.Expect(t, state+"'late'", `0 degraded green fffffe9 true 0 ["fallback"]`)
}
