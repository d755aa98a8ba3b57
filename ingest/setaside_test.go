package ingest_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(names ...string) (runs []*run.Run) {
	for _, name := range names {
		runs = append(runs, &run.Run{Certname: name, StartedAt: time.Now()})
	}
	return runs
}

func expectSetAside(t *testing.T, s *testenv.Runtrail, reasons ...string) []ingest.UnfitMessage {
	t.Helper()
	s.WaitUntilDrained(t)
	listed := testenv.GetJSON[struct {
		Messages []ingest.UnfitMessage `json:"set_aside"`
	}](t, s.URL+"/api/v1/delivery").Messages
	if !slices.EqualFunc(listed, reasons, func(m ingest.UnfitMessage, reason string) bool { return strings.Contains(m.Reason, reason) }) {
		t.Fatalf("set aside %+v, want %q", listed, reasons)
	}
	return listed
}

// resize gives a stream another limit, as an operator may.
func resize(t *testing.T, s *testenv.Runtrail, name string, size int64) {
	t.Helper()
	q := s.Queue(t)
	stream, err := q.Stream(t.Context(), name)
	must(t, err)
	config := stream.CachedInfo().Config
	config.MaxBytes = size
	_, err = jetstream.StreamManager(q).UpdateStream(t.Context(), config)
	must(t, err)
}

func TestWhatCannotBeStoredIsSetAsideAndCanBeReplayed(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	q := s.Queue(t)
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "ALTER TABLE stored_runs ADD CONSTRAINT picky CHECK certname != 'refused'")
	whole, err := queue.Encode(queue.RunRecords(named("a"))...)
	must(t, err)
	_, err = q.PublishMsg(t.Context(), &nats.Msg{Subject: queue.NodeSubject("forged"), Data: whole})
	must(t, err)
	must(t, q.Send(t.Context(), queue.RelaySubject, slices.Concat(queue.Batch("damaged on the way"), whole)))
	s.Publish(t, named("b", "c", "refused", "d", "e")...)

	listed := expectSetAside(t, s, "no Runtrail-Version header", "damaged", "picky")
	s.Expect(t, "SELECT groupArray(certname) FROM (SELECT certname FROM runs ORDER BY ALL)", `["a","b","c","d","e"]`)
	if got := testenv.Get(t, fmt.Sprint(s.URL, "/api/v1/set-aside/", listed[1].ID)); got != "damaged on the way" {
		t.Errorf("kept %q", got)
	}
	if !strings.Contains(testenv.Get(t, s.URL), `set-aside">3 messages</a> could not be stored`) {
		t.Error("the overview does not tell of them")
	}

	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "ALTER TABLE stored_runs DROP CONSTRAINT picky")
	if got := post(t, s.URL+"/api/v1/set-aside/all", nil); got != "200 {\"messages\":3}\n" {
		t.Error(got)
	}
	listed = expectSetAside(t, s, "no Runtrail-Version header", "damaged")
	s.Expect(t, "SELECT count(), countIf(certname = 'refused') FROM runs", "6 1")

	for _, want := range []int{http.StatusOK, http.StatusNotFound} {
		if got := testenv.Do(t, http.MethodDelete, fmt.Sprint(s.URL, "/api/v1/set-aside/", listed[0].ID), ""); got.Status != want {
			t.Errorf("discarding: got %v, want %d", got, want)
		}
	}
	expectSetAside(t, s, "damaged")
}

func TestFullStreamsPushBackAndDropNothing(t *testing.T) {
	t.Parallel()
	log := testenv.NewOutput(t)
	s := testenv.Start(t, func(c *server.Config) { c.Log = log.Logger() })
	resize(t, s, "RUNTRAIL_REJECTED", 1500)
	for range 2 {
		must(t, s.Queue(t).Send(t.Context(), queue.RelaySubject, make(queue.Batch, 1000)))
	}
	log.WaitFor(t, "so it stays in the queue")
	resize(t, s, "RUNTRAIL_REJECTED", 1<<20)

	resize(t, s, "RUNTRAIL", 8<<10)
	testenv.Exec(t, s.Config.ClickHouseURL, "DETACH TABLE stored_runs SYNC")
	taken, answer := -1, "202"
	for ; strings.HasPrefix(answer, "202") && taken < 1000; taken++ {
		answer = post(t, s.URL+"/reports", testenv.YAML(t, &run.Run{Certname: fmt.Sprint(taken), StartedAt: time.Now(), Status: run.Unchanged}))
	}
	if taken == 0 || !strings.HasPrefix(answer, "503") || !strings.Contains(answer, "the queue is full") {
		t.Fatalf("after %d reports: %s", taken, answer)
	}
	log.WaitFor(t, "they wait in the queue")
	testenv.Exec(t, s.Config.ClickHouseURL, "ATTACH TABLE stored_runs")
	expectSetAside(t, s, "damaged", "damaged")
	s.Expect(t, "SELECT count() FROM runs", fmt.Sprint(taken))
}
