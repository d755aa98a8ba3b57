package query

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// This file decides whether the fleet's runs are overdue, for the overview and for the alert IngestStalled.

const (
	// ShortPause is a time without runs that says nothing, in any fleet.
	ShortPause = 5 * time.Minute
	// enoughToTell is how many minutes with runs show a fleet's rhythm, and how many late nodes are no chance.
	enoughToTell = 10
)

type expectation struct {
	Nodes uint64 `ch:"expected"`
	Gone  uint64 `ch:"gone"`
	Late  uint64 `ch:"late"`
}

type rhythm struct {
	Minutes uint64 `ch:"minutes"`
	// UsualSeconds is the third longest pause of the last day with runs, so that an outage or two set no standard.
	UsualSeconds int64 `ch:"usual_pause"`
}

// Overdue returns for how long no run has come, if that is too long for this fleet, and otherwise zero.
// It goes by the nodes' last runs, so a puppet apply that does not count for its node ends no outage.
func Overdue(ctx context.Context, db clickhouse.Conn) (time.Duration, error) {
	last, err := newQuery[Extent]("the time of the last run", "SELECT max(last_ended_at) AS last FROM stored_nodes FINAL").One(ctx, db)
	quiet := time.Since(last.Last)
	if err != nil || quiet <= ShortPause {
		return 0, err
	}
	// Nodes that retired by themselves still count, or an outage would end by lasting long enough.
	nodes, err := newQuery[expectation]("the nodes that should run",
		"SELECT count() AS expected, countIf(retired OR silent_since IS NOT NULL) AS gone,",
		"    countIf(ifNull(last_ended_at + usual_interval_seconds < "+store.Time(time.Now().Add(-ShortPause))+", false)) AS late",
		"FROM nodes WHERE NOT retired_by_hand AND NOT short_lived").One(ctx, db)
	if err != nil || nodes.Nodes == 0 {
		return 0, err
	}
	usual, err := newQuery[rhythm]("the fleet's usual pause",
		"SELECT uniqExact(toInt64(toStartOfMinute(ended_at)) AS minute) AS minutes,",
		"    toInt64(arrayReverseSort(arrayDifference(arraySort(groupUniqArray(minute))))[3]) AS usual_pause",
		"FROM runs", Range{last.Last.Add(-day), last.Last.Add(time.Second)}.conditions().where()).One(ctx, db)
	tooLong := nodes.Gone == nodes.Nodes || nodes.Late >= enoughToTell
	if usual.Minutes >= enoughToTell {
		tooLong = quiet > 2*time.Duration(usual.UsualSeconds)*time.Second
	}
	if err != nil || !tooLong {
		return 0, err
	}
	return quiet, nil
}
