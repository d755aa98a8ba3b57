package query

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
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
	Live  bool   `ch:"live"`
}

type rhythm struct {
	Minutes uint64 `ch:"minutes"`
	// UsualSeconds is the third longest pause of the last day with runs, so that an outage or two set no standard.
	UsualSeconds int64 `ch:"usual_pause"`
}

// Lull is a time without runs that is too long for the fleet. It is the zero value while none is overdue.
type Lull struct {
	For time.Duration
	// Archive means that runs have only ever been imported, so nobody waits for more.
	Archive bool
}

// isLive is true once any node has reported otherwise than in an archive.
const isLive = "(SELECT max(live) FROM stored_nodes)"

// Overdue goes by the nodes' last runs, so a run that does not count for its node ends no outage.
func Overdue(ctx context.Context, db clickhouse.Conn) (Lull, error) {
	last, err := newQuery[Extent]("the time of the last run", "SELECT max(last_ended_at) AS last FROM stored_nodes FINAL").One(ctx, db)
	quiet := time.Since(last.Last)
	if err != nil || quiet <= ShortPause {
		return Lull{}, err
	}
	// Nodes that retired by themselves still count, or an outage would end by lasting long enough.
	// So do the short-lived, since others should have come in their place.
	nodes, err := newQuery[expectation]("the nodes that should run",
		"SELECT count() AS expected, toBool("+isLive+") AS live, countIf(last_ended_at + "+views.Rule("patience")+" < now()) AS gone,",
		"    countIf(NOT short_lived AND last_ended_at + "+usualInterval+" < "+store.Time(time.Now().Add(-ShortPause))+") AS late",
		"FROM nodes WHERE NOT retired_by_hand").One(ctx, db)
	if err != nil || nodes.Nodes == 0 {
		return Lull{}, err
	}
	usual, err := newQuery[rhythm]("the fleet's usual pause",
		"SELECT uniqExact(toInt64(toStartOfMinute(ended_at)) AS minute) AS minutes,",
		"    toInt64(arrayReverseSort(arrayDifference(arraySort(groupUniqArray(minute))))[3]) AS usual_pause",
		"FROM runs", Range{last.Last.Add(-day), last.Last.Add(time.Second)}.byOwnClock().where()).One(ctx, db)
	tooLong := nodes.Gone == nodes.Nodes || nodes.Late >= enoughToTell
	if usual.Minutes >= enoughToTell {
		tooLong = quiet > 2*time.Duration(usual.UsualSeconds)*time.Second
	}
	if err != nil || !tooLong {
		return Lull{}, err
	}
	return Lull{quiet, !nodes.Live}, nil
}

var usualInterval = fmt.Sprintf("ifNull(usual_interval_seconds, %d)", int(run.DefaultInterval.Seconds()))

// isNewAndOverdue is true for a node that is overdue by Puppet's default interval, and has too few runs for one of its own.
// It is not yet called silent, since it may just run once a day.
var isNewAndOverdue = "(usual_interval_seconds IS NULL AND silent_since IS NULL AND NOT short_lived AND NOT retired AND last_ended_at + " + views.Rule("patience") + " < now())"
