package query_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

func TestOnlyARunThatCountsEndsAnOutage(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) { c.Policy.ShortLived = []policy.Match{{"certname": "ci-*"}} })
	db, err := store.Open(s.Config.ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	isArchive := true
	expectOverdue := func(after string, want bool) {
		t.Helper()
		if lull, err := query.Overdue(t.Context(), db); err != nil || lull.For > 0 != want || want && lull.Archive != isArchive {
			t.Errorf("after %s, runs are overdue by %+v (%v)", after, lull, err)
		}
	}
	expectOverdue("no run", false)
	s.Store(t, playRecent(21*time.Hour, "ci-0", "ok ok")...)
	expectOverdue("two runs of a short-lived node", true)

	runs := playRecent(21*time.Hour, "web1", "ok ok")
	for node := 2; node < 12; node++ {
		runs = append(runs, playRecent(21*time.Hour+time.Duration(node)*time.Minute, fmt.Sprint("web", node), "ok ok")...)
	}
	s.Store(t, runs...)
	expectOverdue("a fleet that ran every few minutes", true)
	s.Store(t, slices.Concat(playRecent(time.Minute, "web1", "apply"), playRecent(time.Minute, "web3", "preview"))...)
	expectOverdue("a puppet apply and a preview", true)
	s.Publish(t, playRecent(20*time.Hour, "web4", "ok")...)
	s.WaitFor(t, "SELECT runs FROM nodes WHERE certname = 'web4'", "3")
	isArchive = false
	expectOverdue("a run that was sent", true)
	s.Store(t, playRecent(time.Minute, "web2", "ok")...)
	expectOverdue("an agent's run", false)
}
