package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
)

// leftoversLast is how long ClickHouse may keep the parts that it has merged.
const leftoversLast = 100 * time.Second

// runtrail is a running "runtrail serve".
type runtrail struct {
	cmd                *exec.Cmd
	data, url, natsURL string
	client             *api.Client
}

func (r *runtrail) stop() error { return terminate(r.cmd) }

func (r *runtrail) processes() processes { return processes{r.cmd.Process.Pid} }

func (r *runtrail) submit(ctx context.Context, one report) error {
	_, err := request(ctx, r.url+api.ReportsPath, one.body)
	return err
}

func (r *runtrail) number(ctx context.Context, query string) (number int, err error) {
	result, err := r.client.SQL(ctx, query)
	if err == nil {
		err = json.Unmarshal(result.Rows[0][0], &number)
	}
	return number, err
}

func (r *runtrail) stored(ctx context.Context) (int, error) {
	return r.number(ctx, "SELECT count() FROM runs")
}

// drain also waits for the nodes' state and for the findings, which PuppetDB has no like of.
func (r *runtrail) drain(ctx context.Context) error {
	if err := r.waitForQueue(ctx); err != nil {
		return err
	}
	return r.client.Finish(ctx, time.Now())
}

func (r *runtrail) waitForQueue(ctx context.Context) error {
	return waitUntil(ctx, 250*time.Millisecond, func() (bool, error) {
		page, err := getJSON[struct {
			Queued int `json:"queued_messages"`
		}](ctx, r.url+"/api/v1/delivery")
		return page.Queued == 0, err
	})
}

func (r *runtrail) waitForDiagnoses(ctx context.Context) error {
	return waitUntil(ctx, time.Second, func() (bool, error) {
		page, err := getJSON[struct{ Rediagnosis *struct{} }](ctx, r.url+"/api/v1/delivery")
		return page.Rediagnosis == nil, err
	})
}

func (r *runtrail) folder() string { return r.data }

func (r *runtrail) tidy(ctx context.Context) error {
	if err := pause(ctx, leftoversLast); err != nil {
		return err
	}
	queue, err := diskUse(filepath.Join(r.data, "nats"))
	progress("the drained queue takes %d KB", queue/1000)
	return err
}

func (r *runtrail) fallbacks(ctx context.Context) (total int, err error) {
	result, err := r.client.SQL(ctx, "SELECT fallback_runs, time, rate FROM fallback_rate(since = '2000-01-01 00:00:00', until = '2100-01-01 00:00:00', step = 3600)")
	for _, row := range result.Rows {
		var runs int
		if err := json.Unmarshal(row[0], &runs); err != nil {
			return 0, err
		}
		total += runs
	}
	return total, err
}

func (r *runtrail) latestStatuses(ctx context.Context) (int, error) {
	result, err := r.client.SQL(ctx, "SELECT certname, status, last_run_at FROM nodes")
	return len(result.Rows), err
}

func (r *runtrail) history(ctx context.Context, certname string) (int, error) {
	result, err := r.client.SQL(ctx, fmt.Sprintf("SELECT started_at, status, environment FROM runs WHERE certname = %s ORDER BY started_at", store.Quote(certname)))
	return len(result.Rows), err
}

func (r *runtrail) waitForRuns(ctx context.Context, runs int) error {
	return waitUntil(ctx, time.Second, func() (bool, error) {
		stored, err := r.stored(ctx)
		return stored >= runs, err
	})
}
