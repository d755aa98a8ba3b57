package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/queue/natsd"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

// halfHourly returns three runs of each of so many nodes, of which the last began so long ago.
func halfHourly(nodes int, age time.Duration) (runs []*run.Run) {
	for i := range 3 * nodes {
		runs = append(runs, &run.Run{Certname: fmt.Sprint("node", i/3), StartedAt: time.Now().Add(-age - time.Duration(i%3)*30*time.Minute)})
	}
	return runs
}

func TestAQuietFleetAndABrokenPipelineLookDifferent(t *testing.T) {
	nats, err := natsd.Start(t.Context(), natsd.Options{Dir: t.TempDir(), Address: "127.0.0.1:0", Log: testenv.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	stopNATS := sync.OnceFunc(nats.Close)
	t.Cleanup(stopNATS)
	log := testenv.NewOutput(t)
	s := testenv.Start(t, func(c *server.Config) { c.NATS.URL, c.Log = "nats://"+nats.Addr().String(), log.Logger() })
	becomes := func(state, words string) {
		t.Helper()
		testenv.Eventually(t, "the state is "+state, func() bool {
			return testenv.GetJSON[struct{ Freshness struct{ State string } }](t, s.URL+"/api/v1/overview").Freshness.State == state
		})
		_, _, page := fetch(t, http.MethodGet, s.URL, "")
		if warns := strings.Contains(string(page), "out of date"); !strings.Contains(string(page), words) || warns == (state == "live" || state == "empty") {
			t.Errorf("in the state %s, the page is:\n%s", state, page)
		}
	}
	becomes("empty", "No runs yet")
	s.Publish(t, halfHourly(2, 40*time.Minute)...)
	becomes("live", "The fleet is quiet")
	s.Publish(t, halfHourly(20, 40*time.Minute)[6:]...)
	becomes("stalled", "more should have come since")
	if page := testenv.Get(t, s.URL+"/delivery"); !strings.Contains(page, "Runs are missing") {
		t.Errorf("meanwhile the page Delivery is:\n%s", page)
	}
	s.StoreRecords(t, queue.Record{Heartbeat: &run.Heartbeat{Certname: "node0", SentAt: time.Now(), EverySeconds: 300}})
	becomes("agents_idle", "look at the agents")

	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "ALTER TABLE stored_nodes ADD CONSTRAINT broken CHECK runs = 0")
	s.Publish(t, halfHourly(1, 0)...)
	log.WaitFor(t, "falling behind")
	becomes("catching_up", "log says why")
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "ALTER TABLE stored_nodes DROP CONSTRAINT broken")
	becomes("live", "Runs are arriving")

	stopNATS()
	becomes("queue_down", "The queue does not answer")
}

func TestOneLiveNodeDoesNotHideThoseThatStoppedEarly(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, slices.Concat(halfHourly(1, 0), testenv.FirstRuns("new", 4, time.Now().Add(-20*time.Hour), testenv.Healthy))...)
	if page := testenv.Get(t, s.URL); !strings.Contains(page, "<h1>4 new nodes may have stopped") {
		t.Errorf("the overview is:\n%s", page)
	}
	if names := testenv.GetJSON[anyList](t, s.URL+"/api/v1/nodes?new_and_overdue=true").names(); len(names) != 4 {
		t.Errorf("its link lists %v", names)
	}
}
