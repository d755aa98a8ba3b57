package alert

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/metric"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/base/reload"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const reloadInterval = 2 * time.Second

// Config is what an [Engine] needs.
type Config struct {
	Settings
	Sources
	// Queue keeps the state, which so outlives a restart and an outage of ClickHouse.
	Queue   *queue.Queue
	Backlog func(context.Context) (ingest.Backlog, error)
	Notices func() ingest.Notices
	// Redaction is for what leaves in notifications, since a stored run can be older than a rule.
	Redaction redact.Rules
	// Alone means that no other copy can share the queue.
	Alone bool
	// Simulated marks every notification as being about made-up runs.
	Simulated bool
	Meter     metric.Meter
	Log       *slog.Logger
}

// Engine evaluates the rules and notifies the receivers. Where several servers share a
// queue, only the one that holds the lease does so, and the others show its state.
type Engine struct {
	config    Config
	rulesFile *reload.Files[File]
	bucket    queue.Bucket
	lease     *queue.Lease
	receivers []*receiver
	sent      metric.Int64Counter
	// saving keeps an earlier state from being written after a later one, and guards restored.
	saving          sync.Mutex
	unsaved, unkept telemetry.Complainer
	// restored is when NATS stored the state that was last loaded.
	restored time.Time

	mu   sync.Mutex
	file File
	// fileError says why the file is not the one in force.
	fileError string
	states    map[string]*ruleState
}

// NewEngine loads the state that the last process saved.
func NewEngine(ctx context.Context, config Config, file File) (*Engine, error) {
	e := &Engine{config: config, file: file, states: map[string]*ruleState{}, unsaved: telemetry.Complainer{Grave: true}}
	e.bucket = queue.Bucket{Queue: config.Queue, Name: bucket, Description: "The state and history of Runtrail's alerts", MaxBytes: 32 << 20}
	e.lease = queue.NewLease(e.bucket)
	e.rulesFile = reload.From(file, config.Log, "the rules", func() (File, error) { return ReadFile(config.File) }, config.File)
	for _, address := range config.Alertmanagers {
		e.addReceiver(alertmanager{}, address)
	}
	e.addReceiver(webhook{}, config.Webhook)
	if err := e.bucket.Prepare(ctx); err != nil {
		return nil, fmt.Errorf("open the bucket %s in NATS: %w", bucket, err)
	}
	if err := e.restore(ctx); err != nil {
		return nil, err
	}
	return e, e.observe()
}

// Run works until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	if e.config.Interval == 0 {
		if len(e.receivers) > 0 {
			e.config.Log.Warn("no alert will be sent, because --rules-interval is 0")
		}
		return
	}
	if e.config.Alone {
		e.lead(ctx)
	} else {
		e.takeTurns(ctx)
	}
}

func (e *Engine) lead(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, r := range e.receivers {
		running.Go(func() { e.notify(ctx, r) })
	}
	removals := make(chan *nats.Msg, 16)
	if listening, err := e.config.Queue.Conn().ChanSubscribe(removalSubject, removals); err == nil { // It fails only once the queue is closed.
		defer func() { _ = listening.Unsubscribe() }()
	}
	e.evaluate(ctx)
	for evaluations, reloads := time.Tick(e.config.Interval), time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-evaluations:
			e.evaluate(ctx)
		case request := <-removals:
			e.answerRemoval(ctx, request)
		case <-reloads:
			if e.reload() {
				e.evaluate(ctx)
			}
		}
	}
}

// reload reports whether the rules have changed. A file with a mistake changes nothing.
func (e *Engine) reload() bool {
	file, mistake := e.rulesFile.Check()
	e.mu.Lock()
	defer e.mu.Unlock()
	changed := !bytes.Equal(file.Content, e.file.Content)
	if e.file, e.fileError = file, ""; mistake != nil {
		e.fileError = mistake.Error()
	}
	if changed {
		e.config.Log.Info("read the rules again", "rules", len(file.Rules))
	}
	return changed
}

func (e *Engine) rules() []*Rule {
	return append(slices.Clip(e.file.Rules), caExpiring, e.ownRule(ingestStalled), e.ownRule(ruleFailing))
}

func (e *Engine) hasRule(name string) bool {
	return slices.ContainsFunc(e.rules(), func(r *Rule) bool { return r.Name == name })
}

func (e *Engine) stateOf(r *Rule) *ruleState {
	if e.states[r.Name] == nil {
		e.states[r.Name] = &ruleState{Shape: r.shape(), Told: map[string]uint64{}}
	}
	return e.states[r.Name]
}
