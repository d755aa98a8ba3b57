package ingest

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
	daysAtOnce  = 14 * day
	nodesAtOnce = 2000
	slowPass    = 4 * time.Second
)

var endOfTime = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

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
	for since = time.Unix(max(since.Unix(), 2*int64(reach.Seconds())), 0); since.Before(endOfTime); {
		var runs uint64
		if err := j.db.QueryRow(ctx, "SELECT min(started_second), count() FROM stored_runs WHERE started_second >= "+timeLiteral(since)).Scan(&since, &runs); err != nil || runs == 0 {
			return err
		}
		until := since.Truncate(day).Add(daysAtOnce)
		if until.After(began) {
			until = endOfTime
		}
		values := strings.NewReplacer("SINCE", timeLiteral(since), "UNTIL", timeLiteral(until),
			"BEYOND", timeLiteral(earlier(until.Add(reach), endOfTime)), "STORED", timeLiteral(began))
		for _, statement := range []string{copiesSQL, findingsSQL, problemDaysSQL} {
			if err := j.exec(ctx, values.Replace(statement)); err != nil {
				return err
			}
		}
		since = until
	}
	return nil
}

type touchedNode struct {
	Certname string    `ch:"certname"`
	Since    time.Time `ch:"since"`
}

func (j *Judge) sumUpNodes(ctx context.Context, n news) error {
	var touched []touchedNode
	if err := j.db.Select(ctx, &touched, strings.ReplaceAll(touchedSQL, "STORED", timeLiteral(n.storedSince))); err != nil {
		return err
	}
	// Those that need a longer history come last, and go apart so that the others' is not read.
	recent := slices.IndexFunc(touched, func(node touchedNode) bool { return node.Since.Before(time.Now().Truncate(day).Add(-2 * day)) })
	if recent < 0 {
		recent = len(touched)
	}
	for _, nodes := range slices.Concat(slices.Collect(slices.Chunk(touched[:recent], nodesAtOnce)), slices.Collect(slices.Chunk(touched[recent:], nodesAtOnce))) {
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

func timeLiteral(t time.Time) string { return store.Quote(t.UTC().Format(time.DateTime)) }
