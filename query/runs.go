package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// Run is a row of the runs view.
type Run struct {
	diagnose.Summary
	Remedy           string             `json:"remedy" ch:"remedy"`
	ReceivedAt       time.Time          `json:"received_at" ch:"received_at"`
	ClockAhead       bool               `json:"-" ch:"clock_ahead"`
	Preview          bool               `json:"preview" ch:"preview"`
	Timings          map[string]float64 `json:"timings" ch:"timings"`
	SlowestResources []string           `json:"slowest_resources" ch:"slowest_resources"`
	SlowestSeconds   []float64          `json:"slowest_seconds" ch:"slowest_seconds"`
}

var selectRuns = "SELECT " + columnsOf[diagnose.Summary]() + ", " + columnsOf[Run]() + "\nFROM runs"

// RunsByID has those of the runs that are stored.
func RunsByID(ids ...run.ID) Query[Run] {
	return newQuery[Run]("the run", selectRuns, "WHERE "+isOneOf(ids...))
}

// Summaries is [RunsByID] without the timings.
func Summaries(ids ...run.ID) Query[diagnose.Summary] {
	return newQuery[diagnose.Summary]("the runs", "SELECT "+columnsOf[diagnose.Summary](), "FROM runs", "WHERE "+isOneOf(ids...))
}

// LastGoodRun has the node's latest earlier run that applied a fresh catalog, was no preview, did not
// fail, and has no finding but a harmless fallback.
func LastGoodRun(id run.ID) Query[Run] {
	return lastGoodRun(id.Certname, Range{Always.Since, id.Second})
}

func lastGoodRun(certname string, r Range) Query[Run] {
	scope := r.byOwnClock()
	scope.with("certname = %s", certname)
	where := scope
	where.add("catalog_source IN ('server', 'local')", "status IN ('changed', 'unchanged')", "NOT preview", "NOT "+among("run_problems", scope, "impact != 'none'"))
	return newQuery[Run]("the last good run", selectRuns, where.where(), "ORDER BY started_second DESC LIMIT 1")
}

// Neighbours are the ids of the node's runs either side of one, or empty.
type Neighbours struct {
	Previous string `json:"previous_run_id" ch:"previous"`
	Next     string `json:"next_run_id" ch:"next"`
}

func readNeighbours(ctx context.Context, db clickhouse.Conn, id run.ID) (found Neighbours, err error) {
	for _, r := range []Range{{id.Second.Add(-day), id.Second.Add(day)}, Always} {
		where := r.byOwnClock()
		where.with("certname = %s", id.Certname)
		// One node's ids sort by time.
		found, err = newQuery[Neighbours]("the runs before and after", fmt.Sprintf(
			"SELECT maxIf(run_id, run_id < %s) AS previous, minIf(run_id, run_id > %[1]s) AS next FROM stored_runs", store.Quote(id.String())),
			where.where()).One(ctx, db)
		if err != nil || found.Previous != "" && found.Next != "" {
			break
		}
	}
	return found, err
}

// LogLine is a row of the run_logs view.
type LogLine struct {
	Line    uint32     `json:"line" ch:"line"`
	Time    *time.Time `json:"time" ch:"time"`
	Level   string     `json:"level" ch:"level"`
	Source  string     `json:"source" ch:"source"`
	Message string     `json:"message" ch:"message"`
}

// Log has a run's lines.
func Log(id run.ID) Query[LogLine] {
	return newQuery[LogLine]("the run's log", "SELECT "+columnsOf[LogLine](), "FROM run_logs", "WHERE "+isOneOf(id), "ORDER BY line")
}

// Events has a run's events.
func Events(id run.ID) Query[diagnose.Event] {
	return newQuery[diagnose.Event]("the run's events",
		"SELECT "+columnsOf[diagnose.Event](), "FROM run_events", "WHERE "+isOneOf(id), "ORDER BY position")
}

// Symptom is a row of the run_problems view.
type Symptom struct {
	Kind      string   `ch:"kind"`
	Subject   string   `ch:"subject"`
	ProblemID string   `ch:"problem_id"`
	Detail    string   `ch:"detail"`
	Seconds   *float64 `ch:"churn_seconds"`
	// OtherRunID is the run that this one was held against, if it was one.
	OtherRunID string `ch:"other_run_id"`
	AcrossRuns bool   `ch:"across_runs"`
}

// Flapping is a row of the flapping_runs view.
type Flapping struct {
	AcrossRuns   bool     `ch:"across_runs"`
	Environments []string `ch:"environments"`
}

// Churn is a row of the plugin_churn view.
type Churn struct {
	AcrossRuns      bool     `ch:"across_runs"`
	PluginsRestored uint64   `ch:"plugins_restored"`
	Seconds         *float64 `ch:"churn_seconds"`
}

// RunDetail is all that is known of one run.
type RunDetail struct {
	Run
	Neighbours
	Events   []diagnose.Event
	Log      []LogLine
	Compiles []Compile
	// Symptoms has each error, and one of each kind of finding.
	Symptoms []Symptom
	// Flapping and Churn are empty unless it takes other runs to see them.
	Flapping []Flapping
	Churn    []Churn
	// LastGood is nil if no earlier run was good.
	LastGood    *Run
	LastGoodLog []LogLine
}

// ReadRun returns one run, or [ErrNotFound].
func ReadRun(ctx context.Context, db clickhouse.Conn, id run.ID) (d RunDetail, err error) {
	if d.Run, err = RunsByID(id).One(ctx, db); err != nil {
		return d, err
	}
	d.Symptoms, err = newQuery[Symptom]("the run's findings",
		"SELECT "+columnsOf[Symptom]()+" FROM run_problems WHERE "+isOneOf(id)+" ORDER BY kind, impact = 'none', subject LIMIT 1 BY kind, if(kind = 'error', subject, '')").All(ctx, db)
	if err != nil {
		return d, err
	}
	reads, ctx := errgroup.WithContext(ctx)
	for _, symptom := range d.Symptoms {
		switch {
		case symptom.Kind == diagnose.KindFlapping && !slices.Contains(d.Findings, symptom.Kind):
			reads.Go(func() (err error) { d.Flapping, err = verdict[Flapping]("flapping_runs", id).All(ctx, db); return err })
		case symptom.Kind == diagnose.KindPluginChurn && symptom.AcrossRuns:
			reads.Go(func() (err error) { d.Churn, err = verdict[Churn]("plugin_churn", id).All(ctx, db); return err })
		}
	}
	reads.Go(func() (err error) { d.Events, err = Events(id).All(ctx, db); return err })
	reads.Go(func() (err error) { d.Log, err = Log(id).All(ctx, db); return err })
	reads.Go(func() (err error) { d.Compiles, err = CompilesOf(id).All(ctx, db); return err })
	reads.Go(func() (err error) { d.Neighbours, err = readNeighbours(ctx, db, id); return err })
	reads.Go(func() (err error) { d.LastGood, d.LastGoodLog, err = readLastGood(ctx, db, id); return err })
	err = reads.Wait()
	return d, err
}

// verdict has a run's row in a detection's view.
func verdict[Row any](view string, id run.ID) Query[Row] {
	second := Range{id.Second, id.Second.Add(time.Second)}
	return newQuery[Row](view, "SELECT "+columnsOf[Row]()+" FROM "+view+"("+second.arguments()+") WHERE run_id = "+store.Quote(id.String()),
		// The view would first look at the whole fleet, for the nodes that are worth reading.
		"SETTINGS additional_table_filters = {'stored_runs': "+store.Quote("certname = "+store.Quote(id.Certname))+"}")
}

func readLastGood(ctx context.Context, db clickhouse.Conn, id run.ID) (*Run, []LogLine, error) {
	var (
		good Run
		err  error
	)
	for stretch := range (Range{Always.Since, id.Second}).backwards(day) {
		if good, err = lastGoodRun(id.Certname, stretch).One(ctx, db); !errors.Is(err, ErrNotFound) {
			break
		}
	}
	if errors.Is(err, ErrNotFound) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	if id, err = run.ParseID(good.RunID); err != nil {
		return nil, nil, err
	}
	log, err := Log(id).All(ctx, db)
	return &good, log, err
}
