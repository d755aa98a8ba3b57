package judge

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// This file has the judge's statements. Each takes a bounded piece, so that its memory does not grow with the history.

var (
	//go:embed touched.sql
	touchedSQL string
	//go:embed nodes.sql
	nodesSQL string
	//go:embed copies.sql
	copiesSQL string
	//go:embed findings.sql
	findingsSQL string
	//go:embed problem_days.sql
	problemDaysSQL string
)

const (
	day = 24 * time.Hour
	// reach is how far from its own start a run can change a finding.
	reach       = 8 * day
	nodesAtOnce = 2000
	slowPass    = 4 * time.Second
)

var (
	endOfTime = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	// runsAtOnce is lowered by a test.
	runsAtOnce uint64 = 5_000_000
)

func (j *Judge) compareAround(ctx context.Context, n news) error {
	began := time.Now()
	err := j.compareFrom(ctx, n.earliest.Add(-reach))
	j.findingsAreSlow.Store(time.Since(began) > slowPass)
	return err
}

// compareLatest leaves a run that comes very late to [Judge.compareAround].
func (j *Judge) compareLatest(ctx context.Context, n news) error {
	if dayAgo := time.Now().Add(-day); n.earliest.Before(dayAgo) {
		n.earliest = dayAgo
	}
	return j.compareFrom(ctx, n.earliest)
}

func (j *Judge) compareFrom(ctx context.Context, since time.Time) error {
	began := time.Now()
	defer j.nodes.note(news{began, began}) // Also if only some were written.
	// The views look back from there in their turn, and a DateTime begins in 1970.
	since = time.Unix(max(since.Unix(), 2*int64(reach.Seconds())), 0)
	ends, err := j.stretchEnds(ctx, since)
	if err != nil {
		return err
	}
	for _, until := range ends {
		values := strings.NewReplacer("SINCE", store.Time(since), "UNTIL", store.Time(until),
			"BEYOND", store.Time(earlier(until.Add(reach), endOfTime)), "STORED", store.Time(began))
		for _, statement := range []string{copiesSQL, findingsSQL, problemDaysSQL} {
			if err := j.exec(ctx, values.Replace(statement)); err != nil {
				return err
			}
		}
		since = until
	}
	return nil
}

// stretchEnds cuts the time from since on into stretches of whole days.
func (j *Judge) stretchEnds(ctx context.Context, since time.Time) (ends []time.Time, err error) {
	var days []struct {
		Day  time.Time `ch:"day"`
		Runs uint64    `ch:"runs"`
	}
	err = j.db.Select(ctx, &days, `
		SELECT toDateTime(date, 'UTC') AS day, runs FROM (
			SELECT toDate(started_second) AS date, count() AS runs FROM stored_runs WHERE date >= ? GROUP BY date)
		ORDER BY day`, since.UTC().Format(time.DateOnly))
	var runs uint64
	for _, next := range days {
		if runs >= runsAtOnce {
			ends, runs = append(ends, next.Day), 0
		}
		runs += next.Runs
	}
	return append(ends, endOfTime), err
}

type touchedNode struct {
	Certname string    `ch:"certname"`
	Since    time.Time `ch:"since"`
}

func (j *Judge) sumUpNodes(ctx context.Context, n news) error {
	var touched []touchedNode
	if err := j.db.Select(ctx, &touched, strings.ReplaceAll(touchedSQL, "STORED", store.Time(n.storedSince))); err != nil {
		return err
	}
	// Those that need a longer history come last, and go apart so that the others' is not read.
	recent := slices.IndexFunc(touched, func(node touchedNode) bool { return node.Since.Before(time.Now().Truncate(day).Add(-2 * day)) })
	if recent < 0 {
		recent = len(touched)
	}
	if err := j.sumUp(ctx, touched[:recent]); err != nil {
		return err
	}
	return j.sumUp(ctx, touched[recent:])
}

func (j *Judge) sumUp(ctx context.Context, touched []touchedNode) error {
	for nodes := range slices.Chunk(touched, nodesAtOnce) {
		since, names := nodes[0].Since, make([]string, len(nodes))
		for i, node := range nodes {
			since, names[i] = earlier(since, node.Since), store.Quote(node.Certname)
		}
		values := strings.NewReplacer("SINCE", store.Quote(since.Format(time.DateOnly)), "NAMES", "["+strings.Join(names, ", ")+"]")
		if err := j.exec(ctx, values.Replace(nodesSQL)); err != nil {
			return err
		}
	}
	return nil
}

func (j *Judge) exec(ctx context.Context, statement string) error {
	return j.db.Exec(store.InBackground(ctx), statement)
}
