package query_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

// A page links to the views' SQL, and runs the one over the sums.
func expectTheSameFromSums[Row any](t *testing.T, server *testenv.Runtrail, q query.Query[Row]) {
	t.Helper()
	db, err := store.Open(server.Config.ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	got, err := q.All(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	want, err := query.Query[Row]{SQL: q.SQL}.All(t.Context(), db)
	if err != nil || len(want) == 0 {
		t.Fatalf("the views have %d rows (%v)", len(want), err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 0.002)); diff != "" {
		t.Errorf("%s (-views +sums):\n%s", q.SQL, diff)
	}
}

func expectSumsToAgree(t *testing.T, server *testenv.Runtrail) {
	t.Helper()
	for _, step := range []time.Duration{30 * time.Minute, 12 * time.Hour} {
		expectTheSameFromSums(t, server, query.FallbackRate(query.Always, step))
		expectTheSameFromSums(t, server, query.Outcomes(query.Always, step))
		expectTheSameFromSums(t, server, query.ChurnTime(query.Always, step))
		expectTheSameFromSums(t, server, query.Trends(query.Always, step, server.Rows(t, "SELECT problem_id FROM problems("+always+") WHERE cause = 'forbidden' AND NOT harmless")[:1]))
	}
}
