package fleetsim

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/importer"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	runInterval = 30 * time.Minute
	// parallelImports hides the wait for each batch to be stored.
	parallelImports = 8
)

// Fleet is the demo's nodes, each running every half hour.
type Fleet struct {
	start time.Time
	nodes []*node
}

type node struct {
	agent  *Agent
	group  group
	number int
	runs   int
	// running is the run in progress, or the next to come.
	running *run.Run
}

func (n *node) labels(at time.Time) *run.Labels {
	system := n.group.system
	return &run.Labels{Certname: n.agent.Certname, CollectedAt: at, Values: map[string]string{
		"os.name": system.name, "os.family": system.family, "os.release.major": system.release,
		"role": n.group.role, "datacenter": []string{"ams", "fra"}[n.number%2],
	}}
}

// New returns a fleet whose history ends now.
func New(nodes, days int) *Fleet {
	f := &Fleet{start: time.Now().UTC()}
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
	m := moment{Conditions: &Conditions{}, certname: n.agent.Certname, number: n.number, run: n.runs, age: f.start.Sub(at)}
	everyNode(m)
	n.group.story(m)
	n.running = n.agent.Run(at, *m.Conditions)
	n.runs++
}

// finished returns the node's runs that have ended since it was last asked.
func (f *Fleet) finished(n *node, now time.Time) (runs []*run.Run) {
	for now.Sub(n.running.StartedAt).Seconds() > n.running.Timings["total"] {
		runs = append(runs, n.running)
		f.begin(n, n.running.StartedAt.Add(runInterval))
	}
	return runs
}

// SendHistory imports the runs so far, and returns once they can be queried.
func (f *Fleet) SendHistory(ctx context.Context, client *api.Client) error {
	imports, ctx := errgroup.WithContext(ctx)
	for nodes := range slices.Chunk(f.nodes, len(f.nodes)/parallelImports+1) {
		imports.Go(func() error { return f.sendHistoryOf(ctx, client, nodes) })
	}
	return imports.Wait()
}

func (f *Fleet) sendHistoryOf(ctx context.Context, client *api.Client, nodes []*node) (refused error) {
	imports := importer.New(client, func(_ string, reason error) { refused = reason })
	for _, n := range nodes {
		if err := imports.Add(ctx, n.agent.Certname, queue.Record{Labels: n.labels(f.start)}); err != nil {
			return err
		}
		for _, report := range f.finished(n, f.start) {
			if err := imports.Add(ctx, report.Certname, queue.Record{Run: report}); err != nil {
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
func (f *Fleet) KeepRunning(ctx context.Context, client *api.Client, log *slog.Logger) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		for _, n := range f.nodes {
			for _, finished := range f.finished(n, time.Now()) {
				report, err := YAML(finished)
				if err != nil {
					return err
				}
				if _, err := client.Report(ctx, report); err != nil && ctx.Err() == nil {
					log.Warn("a simulated report was not taken", "error", err)
				}
			}
		}
	}
}
