package query_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

func withRole(certname, role string) queue.Record {
	return queue.Record{Labels: &run.Labels{Certname: certname, CollectedAt: time.Now(), Values: map[string]string{"role": role}}}
}

func beating(beat run.Heartbeat) queue.Record {
	if beat.SentAt.IsZero() {
		beat.SentAt = time.Now()
	}
	return queue.Record{Heartbeat: &beat}
}

func TestANodeIsSilentByItsOwnInterval(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.ShortLived = []policy.Match{{"certname": "ci-*"}, {"labels.role": "*"}}
	})
	s.StoreRecords(t, append(queue.RunRecords(slices.Concat(
		playRecent(2*time.Hour, "one-missed", "ok ok ok"),
		playRecent(140*time.Minute, "two-missed", "ok ok ok"),
		playRecent(3*day, "daily", "ok 23h30m ok 23h30m ok"),
		playRecent(3*time.Hour, "run-by-hand", "ok ok ok ok ok -29m ok -29m ok -29m ok -29m ok"),
		playRecent(20*time.Minute, "just-built", "ok -29m ok -29m ok"),
		playRecent(3*time.Hour, "agent-gone", "ok ok ok apply apply apply"),
		playRecent(time.Hour, "applied-after", "package apply"),
		playRecent(10*day, "gave-up-agent", "package 237h apply apply apply apply apply"),
		playRecent(day, "two-runs", "ok ok"),
		playRecent(day, "ci-7", "ok ok ok"),
		playRecent(day, "labelled", "ok ok ok"),
		playRecent(day, "failed-then-gone", "ok ok package"),
		playRecent(17*time.Hour, "paused", "ok ok ok 15h ok"),
		playRecent(time.Hour, "failing", "package ok -20m package -20m package"),
	)), withRole("labelled", "runner"))...)

	s.Expect(t, "SELECT certname, health, usual_interval_seconds, failures_in_a_row FROM node_health ORDER BY certname",
		"agent-gone silent 1800 0", "applied-after failed null 1", "ci-7 ok 1800 0", "daily ok 86400 0", "failed-then-gone silent 1800 1",
		"failing failed 1800 2", "gave-up-agent ok 1800 0", "just-built ok 1800 0", "labelled ok 1800 0",
		"one-missed ok 1800 0", "paused ok 1800 0", "run-by-hand ok 1800 0", "two-missed silent 1800 0", "two-runs ok null 0")
	s.Expect(t, "SELECT certname, active FROM findings(since = now() - 60, until = now() + 60) WHERE kind = 'silent' ORDER BY certname",
		"agent-gone true", "failed-then-gone true", "two-missed true")

	s.Store(t, playRecent(time.Minute, "two-missed", "ok")...)
	s.Expect(t, "SELECT health FROM node_health WHERE certname = 'two-missed'", "ok")
}

func TestANodeThatStopsBeforeItsThirdRunTurnsSilent(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, slices.Concat(
		playRecent(time.Minute, "once", "ok"),
		playRecent(5*time.Minute, "just-built", "ok -29m ok"),
		playRecent(4*time.Hour+time.Minute, "slow", "ok 3h30m ok"),
		playRecent(day, "sent-late", "ok ok"))...)
	s.Expect(t, "SELECT certname, health, intDiv(silent_at - last_ended_at, 60) FROM node_health ORDER BY certname",
		"just-built ok 75", "once ok 3600", "sent-late ok null", "slow ok 600")

	testenv.ExecOnRows(t, s.Config.ClickHouseURL,
		"ALTER TABLE stored_nodes UPDATE silent_at = last_ended_at WHERE certname = 'once' SETTINGS mutations_sync = 2")
	s.Expect(t, "SELECT certname, agent_state FROM node_health WHERE health = 'silent'", "once unknown")
	s.Expect(t, "SELECT certname FROM findings("+always+") WHERE kind = 'silent' AND active", "once")
}

func TestTheHeartbeatSaysWhyANodeIsSilent(t *testing.T) {
	s := testenv.Start(t)
	records := []queue.Record{
		beating(run.Heartbeat{Certname: "disabled", EverySeconds: 300, Disabled: true, DisabledReason: "back on Monday"}),
		beating(run.Heartbeat{Certname: "down", EverySeconds: 1}),
		beating(run.Heartbeat{Certname: "stopped", EverySeconds: 300}),
		beating(run.Heartbeat{Certname: "stuck", EverySeconds: 300, RunningSeconds: 7200}),
	}
	for _, certname := range []string{"disabled", "down", "no-shipper", "stopped", "stuck"} {
		records = append(records, queue.RunRecords(playRecent(day, certname, "ok ok ok"))...)
	}
	s.StoreRecords(t, records...)
	s.WaitFor(t, "SELECT certname, agent_state FROM nodes ORDER BY certname",
		"disabled disabled", "down host_down", "no-shipper unknown", "stopped stopped", "stuck stuck")
	s.Expect(t, "SELECT detail FROM findings("+always+") WHERE certname = 'disabled'", "the agent is disabled: back on Monday")
}

func TestNodesRetireAndComeBack(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) { c.Policy.NodeTTL = 7 * day })
	const healths = "SELECT certname, health FROM node_health ORDER BY certname"
	s.Store(t, slices.Concat(playRecent(8*day, "gone", "ok ok denied"), playRecent(8*day, "disabled", "ok ok ok"))...)
	s.Expect(t, healths, "disabled silent", "gone silent") // So far this is only an archive.

	live := playRecent(time.Hour, "live", "ok ok")
	live[0].Timings["total"] = (30 * day).Seconds() // Its clock jumped, which must not age the other nodes.
	s.StoreRecords(t, append(queue.RunRecords(append(live, playRecent(6*day, "by-hand", "ok ok ok")...)),
		beating(run.Heartbeat{Certname: "disabled", EverySeconds: 300, Disabled: true}))...)
	s.Expect(t, healths, "by-hand silent", "disabled silent", "gone retired", "live ok")
	s.Expect(t, "SELECT kind, state FROM findings("+always+") WHERE certname = 'gone'", "fallback retired")

	retire := func(retired bool, want string) {
		t.Helper()
		if err := s.Retire(t.Context(), "by-hand", retired); err != nil {
			t.Fatal(err)
		}
		s.Expect(t, healths+" LIMIT 1", want)
	}
	retire(true, "by-hand retired")
	retire(false, "by-hand silent")
	retire(true, "by-hand retired")

	s.Store(t, playRecent(20*day, "by-hand", "ok")...) // An archive is no sign of life, but a late run is.
	s.WaitFor(t, "SELECT runs, retired FROM nodes WHERE certname = 'by-hand'", "4 true")
	s.Publish(t, slices.Concat(playRecent(5*day, "by-hand", "ok"), playRecent(10*day, "far-behind", "package"))...)
	s.WaitFor(t, healths, "by-hand silent", "disabled silent", "far-behind failed", "gone retired", "live ok")

	s.Publish(t, slices.Concat(playRecent(-200*time.Second, "by-hand", "ok"), playRecent(time.Minute, "gone", "ok"))...)
	s.WaitFor(t, healths, "by-hand ok", "disabled silent", "far-behind failed", "gone degraded", "live ok")
	retire(true, "by-hand retired")
}

func TestAWrongClockDoesNotFreezeTheLastRun(t *testing.T) {
	s := testenv.Start(t)
	s.StoreRecords(t, append(queue.RunRecords(slices.Concat(
		playRecent(-365*day, "ahead", "package"),
		playRecent(4*time.Hour, "behind", "ok ok denied"),
		playRecent(3*time.Hour, "delivered-late", "ok"),
	)), beating(run.Heartbeat{Certname: "behind", EverySeconds: 300, SentAt: time.Now().Add(-3 * time.Hour)}))...)

	const clocks = "SELECT certname, status, round(clock_skew_seconds / 3600), round((now() - toDateTime(last_run_at)) / 3600) + 0 FROM nodes ORDER BY certname"
	s.Expect(t, clocks, "ahead failed 8760 0", "behind unchanged -3 0", "delivered-late unchanged null 3")

	s.Expect(t, "SELECT health FROM node_health WHERE certname = 'behind'", "degraded")

	// Arrivals are told apart by the second.
	s.Store(t, playRecent(2*time.Hour, "jumps", "ok ok ok")...)
	s.WaitFor(t, "SELECT max(received_at) < now() FROM runs", "1")
	s.Store(t, playRecent(time.Minute, "ahead", "ok")...)
	s.Expect(t, clocks+" LIMIT 1", "ahead unchanged null 0")

	s.StoreRecords(t, append(queue.RunRecords(playRecent(3*day, "jumps", "denied")),
		beating(run.Heartbeat{Certname: "jumps", EverySeconds: 300, SentAt: time.Now().Add(-3 * day)}))...)
	s.Expect(t, "SELECT health, findings FROM node_health WHERE certname = 'jumps'", `degraded ["fallback"]`)
	s.Expect(t, "SELECT state FROM findings("+always+") WHERE certname = 'jumps'", "active")
}
