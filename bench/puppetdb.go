package main

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// puppetDB is a running one, with nothing stored yet.
type puppetDB struct {
	URL  string `name:"puppetdb" and:"puppetdb" placeholder:"URL" help:"An empty, throwaway PuppetDB on this machine, over plain HTTP. Without it, Runtrail is measured alone."`
	PIDs []int  `name:"puppetdb-pids" and:"puppetdb" placeholder:"PID" help:"The ids of its Java process and of PostgreSQL's first one."`
	Data string `name:"puppetdb-data" and:"puppetdb" type:"path" placeholder:"DIR" help:"PostgreSQL's data folder."`
}

func (p *puppetDB) processes() processes { return p.PIDs }

func (p *puppetDB) submit(ctx context.Context, one report) error {
	arguments := url.Values{
		"command": {"store_report"}, "version": {"8"}, "certname": {one.certname}, "producer-timestamp": {one.sentAt.Format(time.RFC3339Nano)},
	}
	_, err := request(ctx, p.URL+"/pdb/cmd/v1?"+arguments.Encode(), one.body)
	return err
}

func (p *puppetDB) drain(ctx context.Context) error {
	return waitUntil(ctx, time.Second, func() (bool, error) {
		service, err := getJSON[struct {
			Status struct {
				Queued int `json:"queue_depth"`
			}
		}](ctx, p.URL+"/status/v1/services/puppetdb-status")
		return service.Status.Queued == 0, err
	})
}

// folder leaves out the write-ahead log, which does not grow with the history.
func (p *puppetDB) folder() string { return filepath.Join(p.Data, "base") }

func (p *puppetDB) tidy(context.Context) error { return nil }

func ask[Row any](ctx context.Context, p *puppetDB, query string) ([]Row, error) {
	return getJSON[[]Row](ctx, p.URL+"/pdb/query/v4?query="+url.QueryEscape(query))
}

func (p *puppetDB) stored(ctx context.Context) (int, error) {
	rows, err := ask[struct{ Count int }](ctx, p, "reports[count()]{}")
	if err != nil {
		return 0, err
	}
	return rows[0].Count, nil
}

// fallbacks has to fetch every log, since PuppetDB cannot filter by one.
func (p *puppetDB) fallbacks(ctx context.Context) (total int, err error) {
	type line struct{ Message string }
	rows, err := ask[struct{ Logs struct{ Data []line } }](ctx, p, "reports[start_time,logs]{}")
	for _, row := range rows {
		if slices.ContainsFunc(row.Logs.Data, func(l line) bool {
			return strings.HasPrefix(l.Message, "Unable to fetch my node definition") || strings.HasPrefix(l.Message, "Using cached catalog")
		}) {
			total++
		}
	}
	return total, err
}

func (p *puppetDB) latestStatuses(ctx context.Context) (int, error) {
	rows, err := ask[struct{}](ctx, p, "nodes[certname,latest_report_status,report_timestamp]{}")
	return len(rows), err
}

func (p *puppetDB) history(ctx context.Context, certname string) (int, error) {
	rows, err := ask[struct{}](ctx, p, fmt.Sprintf("reports[start_time,status,environment]{certname = %q order by start_time}", certname))
	return len(rows), err
}
