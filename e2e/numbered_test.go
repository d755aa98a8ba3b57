package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

// numberedRun has its number in each of its parts, and by that number so many of them.
func numberedRun(n int) *run.Run {
	r := &run.Run{
		Certname: fmt.Sprintf("node%d", n%1000), StartedAt: time.Date(2026, 3, 2, 0, 0, 2*n, 0, time.UTC),
		TransactionUUID: fmt.Sprint(n), Status: run.Unchanged, Environment: "production",
	}
	for range 1 + n%7 {
		r.Logs = append(r.Logs, run.Log{Time: r.StartedAt, Level: "notice", Source: "Puppet", Message: fmt.Sprint(n)})
	}
	for i := range 1 + n%3 {
		r.ResourceEvents = append(r.ResourceEvents, run.ResourceEvent{Time: r.StartedAt, Resource: fmt.Sprintf("File[%d]", i), Status: "success", Message: fmt.Sprint(n)})
	}
	return r
}

func expectNumberedRuns(t *testing.T, s *testenv.Runtrail, runs int) {
	t.Helper()
	for _, part := range []struct{ view, number, each string }{
		{"runs", "transaction_uuid", "1"}, {"run_logs", "message", "1 + n % 7"}, {"run_events", "message", "1 + n % 3"},
	} {
		s.Expect(t, fmt.Sprintf(
			"SELECT count(), max(n), groupArrayIf(20)(n, found != %s) FROM (SELECT toUInt64(%s) AS n, count() AS found FROM %s GROUP BY n)", part.each, part.number, part.view),
			fmt.Sprint(runs, runs-1, " []"))
	}
	s.WaitFor(t, "SELECT sum(runs) FROM nodes", fmt.Sprint(runs))
	s.Expect(t, "SELECT count() FROM shipper_troubles", "0")
	if page := testenv.GetJSON[struct {
		SetAside int `json:"set_aside_messages"`
	}](t, s.URL+"/api/v1/delivery"); page.SetAside > 0 {
		t.Errorf("%d messages are set aside", page.SetAside)
	}
}

// senders send the even runs over HTTP and the odd ones through a shipper's folder, and every tenth by both.
// A post is sent again until it is acknowledged, and never after that.
type senders struct {
	t          *testing.T
	reportsDir string
	released   int
	posts      chan int
	posting    sync.WaitGroup
	retries    atomic.Int64
}

func startSenders(t *testing.T, url, reportsDir string, runs int) *senders {
	s, client := &senders{t: t, reportsDir: reportsDir, posts: make(chan int, runs)}, testenv.Connect(t, url)
	for range 8 {
		s.posting.Go(func() {
			for t.Context().Err() == nil {
				select {
				case n, more := <-s.posts:
					if !more {
						return
					}
					s.post(t.Context(), client, n)
				case <-t.Context().Done():
				}
			}
		})
	}
	t.Cleanup(s.posting.Wait)
	return s
}

func (s *senders) post(ctx context.Context, client *testenv.Runtrail, n int) {
	for report := testenv.YAML(s.t, numberedRun(n)); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		_, err := client.Report(ctx, report)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Status != http.StatusServiceUnavailable {
			s.t.Errorf("run %d: %v", n, err)
			return
		} else if err == nil {
			return
		}
		s.retries.Add(1)
	}
}

// release sends the runs up to that number.
func (s *senders) release(upTo int) {
	for n := s.released; n < upTo; n++ {
		if n%2 == 1 || n%10 == 0 {
			path := filepath.Join(s.reportsDir, fmt.Sprint(n/500), fmt.Sprint(n))
			if err := errors.Join(
				os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, testenv.YAML(s.t, numberedRun(n)), 0o600), os.Rename(path, path+".yaml"),
			); err != nil {
				s.t.Fatal(err)
			}
		}
	}
	for ; s.released < upTo; s.released++ {
		if s.released%2 == 0 {
			s.posts <- s.released
		}
	}
}

func (s *senders) finish() {
	close(s.posts)
	s.posting.Wait()
}
