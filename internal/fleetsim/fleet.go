package fleetsim

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/input/importer"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	runInterval       = 30 * time.Minute
	heartbeatInterval = 5 * time.Minute
	// parallelImports hides the wait for each batch to be stored.
	parallelImports = 8
	// latestRuns of each node are enough for its health.
	latestRuns = 4
)

// Fleet is the demo's nodes, each running every half hour.
type Fleet struct {
	start time.Time
	days  int
	nodes []*node
}

type node struct {
	agent  *Agent
	group  group
	number int
	runs   int
	host   host
	// running is the run in progress, or the next to come. It began at began, by a true clock.
	running *run.Run
	began   time.Time
	// compile is what the server logs for that run, or nil.
	compile *run.Compile
}

// about has its labels, and its certificate if that is part of its story.
func (n *node) about(now time.Time) []queue.Record {
	system := n.group.system
	records := []queue.Record{{Labels: &run.Labels{Certname: n.agent.Certname, CollectedAt: now, Values: map[string]string{
		"os.name": system.name, "os.family": system.family, "os.release.major": system.release,
		"role": n.group.role, "datacenter": []string{"ams", "fra"}[n.number%2],
	}}}}
	if expires := now.Add(n.host.certificateLeft); expires.After(now) {
		issued := expires.AddDate(-5, 0, 0)
		records = append(records, queue.Record{Certificates: &run.Certificates{Certname: n.agent.Certname, ReadAt: now, All: []run.Certificate{
			{Kind: run.OwnCertificate, Subject: n.agent.Certname, ValidFrom: issued, WrittenAt: issued, ExpiresAt: expires},
		}}})
	}
	return records
}

// New returns a fleet whose history ends now.
func New(nodes, days int) *Fleet { return newFleet(time.Now().UTC(), nodes, days) }

func newFleet(start time.Time, nodes, days int) *Fleet {
	f := &Fleet{start: start, days: days}
	for _, group := range groups {
		for number := 1; number <= (nodes*group.perHundred+99)/100 && len(f.nodes) < nodes; number++ {
			certname := fmt.Sprintf("%s%02d.example.com", group.role, number)
			n := &node{agent: NewAgent(certname, group.version), group: group, number: number}
			splay := time.Duration(n.agent.random.Int64N(int64(runInterval))).Round(time.Millisecond)
			f.begin(n, f.start.Add(splay-cmp.Or(group.age, time.Duration(days)*day)))
			f.nodes = append(f.nodes, n)
		}
	}
	return f
}

func (f *Fleet) begin(n *node, at time.Time) {
	m := moment{Conditions: &Conditions{}, certname: n.agent.Certname, number: n.number, run: n.runs, age: f.start.Sub(at), host: &n.host}
	everyNode(m)
	n.group.story(m)
	n.running, n.began = n.agent.Run(at.Add(n.host.clockAhead), *m.Conditions), at
	n.runs++
	if n.compile = nil; len(n.host.serverSays) > 0 && m.CatalogError == "" {
		n.compile = &run.Compile{
			Compiler: cmp.Or(m.Compiler, "compiler01") + ".example.com", Certname: n.agent.Certname, Outcome: run.Compiled,
			At: at.Add(4 * time.Second), Seconds: 1, Environment: n.running.Environment, Logs: n.host.serverSays,
		}
		for i := range n.compile.Logs {
			n.compile.Logs[i].Time = n.compile.At
		}
	}
}

// finished returns the node's runs that have ended since it was last asked, and what the server has logged for them.
func (f *Fleet) finished(n *node, now time.Time) (runs []*run.Run, logged []queue.Record) {
	for !n.host.idle && now.Sub(n.began).Seconds() > n.running.Timings["total"] {
		if runs = append(runs, n.running); n.compile != nil {
			logged = append(logged, queue.Record{Compile: n.compile})
		}
		f.begin(n, n.began.Add(runInterval))
	}
	return runs, logged
}

// SendLatest imports each node's last few runs, and returns once they can be queried.
func (f *Fleet) SendLatest(ctx context.Context, client *api.Client) error {
	return f.sendRuns(ctx, client, func(n *node, runs []*run.Run, _ []queue.Record) []queue.Record {
		return slices.Concat(n.about(f.start), n.heartbeat(true), queue.RunRecords(runs[max(0, len(runs)-latestRuns):]))
	})
}

// SendOlder imports the rest of the history, and tells of each node that it has sent. It plays the history again, which takes less than keeping it.
func (f *Fleet) SendOlder(ctx context.Context, client *api.Client, sent func()) error {
	return newFleet(f.start, len(f.nodes), f.days).sendRuns(ctx, client, func(_ *node, runs []*run.Run, logged []queue.Record) []queue.Record {
		sent()
		return append(logged, queue.RunRecords(runs[:max(0, len(runs)-latestRuns)])...)
	})
}

// picker returns what to send of a node's history.
type picker func(n *node, runs []*run.Run, logged []queue.Record) []queue.Record

func (f *Fleet) sendRuns(ctx context.Context, client *api.Client, pick picker) error {
	imports, importing := errgroup.WithContext(ctx)
	for nodes := range slices.Chunk(f.nodes, len(f.nodes)/parallelImports+1) {
		imports.Go(func() error { return f.sendRunsOf(importing, client, nodes, pick) })
	}
	if err := imports.Wait(); err != nil {
		return err
	}
	return client.Finish(ctx, time.Time{})
}

// heartbeat is empty for a host without a shipper. One that is down sends only its first, which then goes stale at once.
func (n *node) heartbeat(first bool) []queue.Record {
	if !n.host.hasShipper || n.host.down && !first {
		return nil
	}
	beat := &run.Heartbeat{
		Certname: n.agent.Certname, SentAt: time.Now().Add(n.host.clockAhead), EverySeconds: uint32(heartbeatInterval.Seconds()),
		Disabled: n.host.disabledReason != "", DisabledReason: n.host.disabledReason,
	}
	if n.host.down {
		beat.EverySeconds = 1
	}
	return []queue.Record{{Heartbeat: beat}}
}

func (f *Fleet) sendHeartbeats(ctx context.Context, client *api.Client) error {
	var records []queue.Record
	for _, n := range f.nodes {
		records = append(records, n.heartbeat(false)...)
	}
	return send(ctx, client, records)
}

func send(ctx context.Context, client *api.Client, records []queue.Record) error {
	for some := range slices.Chunk(records, api.MaxImportRecords) {
		batch, err := queue.Encode(some...)
		if err != nil {
			return err
		}
		if _, err := client.Import(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) sendRunsOf(ctx context.Context, client *api.Client, nodes []*node, pick picker) (refused error) {
	imports := importer.New(client, func(_ string, reason error) { refused = reason })
	for _, n := range nodes {
		runs, logged := f.finished(n, f.start)
		for _, record := range pick(n, runs, logged) {
			if err := imports.Add(ctx, n.agent.Certname, record); err != nil {
				return err
			}
		}
	}
	if err := imports.Flush(ctx); err != nil {
		return err
	}
	return refused
}

// KeepRunning posts each new run's report as Puppet Server would, until ctx ends.
func (f *Fleet) KeepRunning(ctx context.Context, client *api.Client, log *slog.Logger) {
	for seconds, heartbeats := time.Tick(time.Second), time.Tick(heartbeatInterval); ; {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-heartbeats:
			err = f.sendHeartbeats(ctx, client)
		case <-seconds:
			err = f.sendReports(ctx, client)
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("the simulated fleet was not heard", "error", err)
		}
	}
}

func (f *Fleet) sendReports(ctx context.Context, client *api.Client) error {
	for _, n := range f.nodes {
		runs, logged := f.finished(n, time.Now())
		if err := send(ctx, client, logged); err != nil {
			return err
		}
		for _, finished := range runs {
			report, err := YAML(finished)
			if err != nil {
				return err
			}
			if _, err := client.Report(ctx, report); err != nil {
				return err
			}
		}
	}
	return nil
}
