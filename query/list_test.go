package query_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

func TestListsReachAcrossAnyGap(t *testing.T) {
	s := testenv.Start(t)
	runs := playRecent(41*day, "web01", "ok 480h package 360h package package 96h package 36h package package")
	runs[0].Logs = append(runs[0].Logs, run.Log{Message: `100% of C:\Temp_Files`})
	runs[1].Logs = append(runs[1].Logs, run.Log{Message: `1000 of C:\TempxFiles`})
	s.Store(t, runs...)
	// Merging builds the index of the logs.
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "OPTIMIZE TABLE stored_runs FINAL")
	db, err := store.Open(s.Config.ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	list := func(filter query.RunFilter) (ids []string) {
		for after := (*run.ID)(nil); ; {
			page, err := query.ReadRuns(t.Context(), db, filter, after, 3)
			if err != nil {
				t.Fatal(err)
			}
			for _, listed := range page {
				id, _ := run.ParseID(listed.RunID)
				ids, after = append(ids, listed.RunID), &id
			}
			if len(page) < 3 {
				return ids
			}
		}
	}

	all := s.Rows(t, "SELECT run_id FROM runs ORDER BY started_at DESC")
	if diff := cmp.Diff(all, list(query.RunFilter{Range: query.Always})); diff != "" || len(all) != len(runs) {
		t.Errorf("of %d runs (-stored +listed):\n%s", len(runs), diff)
	}
	if got := list(query.RunFilter{Range: query.Always, Text: `0% of c:\temp_f`}); !slices.Equal(got, all[len(all)-1:]) {
		t.Errorf("a text with the signs of a pattern is found in %v", got)
	}
	if totals, err := query.CountRuns(t.Context(), db, query.RunFilter{Range: query.Always}); err != nil || *totals != (query.RunTotals{Runs: 7, Nodes: 1}) {
		t.Errorf("counted %v, %v", totals, err)
	}

	detail, err := query.ReadRun(t.Context(), db, runs[4].ID())
	want := query.Neighbours{Previous: runs[3].ID().String(), Next: runs[5].ID().String()}
	if err != nil || detail.Neighbours != want || detail.LastGood == nil || detail.LastGood.RunID != runs[0].ID().String() {
		t.Errorf("got %+v, the last good run %+v and %v", detail.Neighbours, detail.LastGood, err)
	}

	plan := strings.Join(s.Rows(t, "EXPLAIN indexes = 1 "+query.Runs(query.RunFilter{Range: query.Always, Text: "No space left"}).SQL), "\n")
	if _, index, _ := strings.Cut(plan, "by_log_text"); !strings.Contains(index, "Granules: 0/") && !strings.Contains(plan, "ReadFromRemote") { // A plan does not show another shard's.
		t.Errorf("a search for what no log has reads some:\n%s", plan)
	}
}
