package query_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

func TestOnlyARunThatCountsEndsAnOutage(t *testing.T) {
	s := testenv.Start(t)
	db, err := store.Open(s.Config.ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	expectOverdue := func(after string, want bool) {
		t.Helper()
		if quiet, err := query.Overdue(t.Context(), db); err != nil || quiet > 0 != want {
			t.Errorf("after %s, runs are overdue by %v (%v)", after, quiet, err)
		}
	}
	expectOverdue("no run", false)
	s.Store(t, playRecent(21*time.Hour, "web0", "ok ok")...)
	expectOverdue("too few runs to expect more", false)

	runs := playRecent(21*time.Hour, "web1", "ok ok")
	for node := 2; node < 12; node++ {
		runs = append(runs, playRecent(21*time.Hour+time.Duration(node)*time.Minute, fmt.Sprint("web", node), "ok ok")...)
	}
	s.Store(t, runs...)
	expectOverdue("a fleet that ran every few minutes", true)
	s.Store(t, playRecent(time.Minute, "web1", "apply")...)
	expectOverdue("a puppet apply", true)
	s.Store(t, playRecent(time.Minute, "web2", "ok")...)
	expectOverdue("an agent's run", false)
}
