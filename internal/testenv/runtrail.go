package testenv

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/runtrail/runtrail/internal/input/importer"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Runtrail is a running server, used as its clients use it.
type Runtrail struct {
	*api.Client
	URL string
	// NATSURL is where shippers connect.
	NATSURL string
	Config  server.Config
	// Stop ends a server that [Start] began, ahead of the test's end.
	Stop func()
}

// Start runs a server until the test ends. Its ClickHouse is external to it, and so is its NATS unless NATSListen is set.
func Start(t testing.TB, adjust ...func(*server.Config)) *Runtrail {
	t.Helper()
	config := server.Config{Listen: "127.0.0.1:0", Log: Log(t)}
	if allSharded {
		OnShards(t)(&config)
	} else {
		config.ClickHouseURL, config.ClickHouseReaderURL = Database(t)
	}
	for _, change := range adjust {
		change(&config)
	}
	if config.NATS.URL == "" && config.NATSListen == "" {
		config.NATS.URL = NATS(t, "127.0.0.1:0")
	}
	s, err := server.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	started := Connect(t, s.URL)
	started.NATSURL, started.Config, started.Stop = cmp.Or(s.NATSURL, config.NATS.URL), config, s.Close
	return started
}

// OnShards has [Start] shard its tables over two servers.
func OnShards(t testing.TB) func(*server.Config) {
	return func(c *server.Config) {
		c.ClickHouseURL, c.ClickHouseReaderURL = Shards(t)
		c.Layout.Cluster = ClusterName
	}
}

// Restart stops the server, and starts another on its NATS and ClickHouse.
func (r *Runtrail) Restart(t testing.TB) *Runtrail {
	t.Helper()
	r.Stop()
	return Start(t, func(c *server.Config) { *c = r.Config })
}

// Connect returns a client of the server at url.
func Connect(t testing.TB, url string) *Runtrail {
	t.Helper()
	client, err := api.NewClient(api.Login{Server: url})
	if err != nil {
		t.Fatal(err)
	}
	return &Runtrail{Client: client, URL: url}
}

// Store imports runs, and returns once they can be queried.
func (r *Runtrail) Store(t testing.TB, runs ...*run.Run) importer.Counts {
	t.Helper()
	return r.StoreRecords(t, queue.RunRecords(runs)...)
}

// StoreRecords is [Runtrail.Store] for labels too.
func (r *Runtrail) StoreRecords(t testing.TB, records ...queue.Record) importer.Counts {
	t.Helper()
	imports := importer.New(r.Client, func(origin string, reason error) { t.Errorf("%s: %v", origin, reason) })
	for _, record := range records {
		if err := imports.Add(t.Context(), record.Certname(), record); err != nil {
			t.Fatal(err)
		}
	}
	if err := imports.Finish(t.Context()); err != nil {
		t.Fatal(err)
	}
	return imports.Counts()
}

// Rows runs a query, and returns each row as its values with a space between them.
func (r *Runtrail) Rows(t testing.TB, query string) (rows []string) {
	t.Helper()
	result, err := r.SQL(t.Context(), query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if value[0] != '"' || json.Unmarshal(value, &cells[i]) != nil {
				cells[i] = string(value)
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

// Expect checks a query's [Runtrail.Rows].
func (r *Runtrail) Expect(t testing.TB, query string, want ...string) {
	t.Helper()
	if diff := gocmp.Diff(want, r.Rows(t, query), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

// WaitFor waits until a query has these [Runtrail.Rows].
func (r *Runtrail) WaitFor(t testing.TB, query string, want ...string) {
	t.Helper()
	if !comesTrue(func() bool { return slices.Equal(r.Rows(t, query), want) }) {
		t.Fatalf("%s: still %q, want %q", query, r.Rows(t, query), want)
	}
}
