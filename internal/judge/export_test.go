package judge

import (
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// InSmallSteps has the judge treat a test's few runs and nodes as it does a large store's.
func InSmallSteps(t *testing.T) {
	runs, nodes := runsAtOnce, firstPart
	t.Cleanup(func() { runsAtOnce, firstPart = runs, nodes })
	runsAtOnce, firstPart = 1000, 2
}

// FleetKeepsUp reports whether a few passes get through the findings about the fleet,
// if a day has more runs than a stretch and each pass finds a new one.
func FleetKeepsUp(t *testing.T, db clickhouse.Conn) bool {
	InSmallSteps(t)
	runsAtOnce = 1
	w := newWork(database{Conn: db})
	for range 3 {
		w.fleet.add(time.Now())
		if err := w.judgeFleet(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return w.fleet.isDone()
}
