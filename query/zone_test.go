package query_test

import (
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestTheLastHourIsTheSameOnAServerInAnotherZone(t *testing.T) {
	t.Parallel()
	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: t.TempDir(), Env: []string{"TZ=America/Los_Angeles"}, Log: testenv.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	s := testenv.Start(t, func(c *server.Config) {
		c.ClickHouseURL, c.ClickHouseReaderURL, c.Layout.Cluster = engine.WriterURL(store.DefaultDatabase), engine.ReaderURL(store.DefaultDatabase), ""
	})
	s.Store(t, testenv.FirstRuns("web", 2, time.Now().Add(-10*time.Minute), testenv.Denied)...)
	s.Expect(t, "SELECT serverTimezone(), sum(runs) FROM fallback_rate(since = now() - INTERVAL 1 HOUR, until = now(), step = 600)", "America/Los_Angeles 2")
}
