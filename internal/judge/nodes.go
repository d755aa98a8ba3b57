package judge

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/column/orderedmap"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/store"
)

// This file reads what node.go needs, and stores what that makes of it.

// nodeRow is a row of stored_nodes.
type nodeRow struct {
	Certname             string     `ch:"certname"`
	SummedAt             time.Time  `ch:"summed_at"`
	Environment          string     `ch:"environment"`
	Status               string     `ch:"status"`
	Cause                string     `ch:"cause"`
	PuppetVersion        string     `ch:"puppet_version"`
	Compiler             string     `ch:"compiler"`
	CodeCommit           string     `ch:"code_commit"`
	LastRunID            string     `ch:"last_run_id"`
	FirstRunAt           time.Time  `ch:"first_run_at"`
	LastRunAt            time.Time  `ch:"last_run_at"`
	LastFreshCatalogAt   *time.Time `ch:"last_fresh_catalog_at"`
	LastEndedAt          time.Time  `ch:"last_ended_at"`
	LastReceivedAt       time.Time  `ch:"last_received_at"`
	LatestSecond         time.Time  `ch:"latest_second"`
	Runs                 uint64     `ch:"runs"`
	Masterless           bool       `ch:"masterless"`
	FailuresInARow       uint32     `ch:"failures_in_a_row"`
	UsualIntervalSeconds *uint32    `ch:"usual_interval_seconds"`
	SilentAt             *time.Time `ch:"silent_at"`
	ClearedBefore        time.Time  `ch:"cleared_before"`
	ClockSkewSeconds     *int64     `ch:"clock_skew_seconds"`
	SettledBefore        time.Time  `ch:"settled_before"`
	Noop                 bool       `ch:"noop"`
	Pending              uint32     `ch:"resources_pending"`
	HeardAt              time.Time  `ch:"heard_at"`
	MovedAt              time.Time  `ch:"moved_at"`
	MovedFrom            string     `ch:"moved_from"`
	Imported             bool       `ch:"imported"`
	Live                 bool       `ch:"live"`

	UsualEnvironment string     `ch:"usual_environment"`
	EnvironmentSince *time.Time `ch:"environment_since"`
	VersionSince     *time.Time `ch:"version_since"`
	NoopSince        *time.Time `ch:"noop_since"`
	Spells           []spell    `ch:"spells"`

	Active         []activeFinding                    `ch:"active"`
	ActiveProblems []activeProblem                    `ch:"active_problems"`
	Bouts          []bout                             `ch:"bouts"`
	Labels         *orderedmap.Map[string, string]    `ch:"labels"`
	RunsByDay      *orderedmap.Map[time.Time, uint32] `ch:"runs_by_day"`
}

type activeFinding struct {
	Kind    string `ch:"kind"`
	Cause   string `ch:"cause"`
	Impact  string `ch:"impact"`
	Message string `ch:"message"`
}

type activeProblem struct {
	Reason  string `ch:"reason"`
	Problem uint64 `ch:"problem"`
}

// sighted is a row of node_findings.sql.
type sighted struct {
	activeFinding
	activeProblem
	Certname string `ch:"certname"`
	// Times are in Unix milliseconds, the earliest first.
	Times []int64 `ch:"times"`
}

// knownNode is a row of known_nodes.sql.
type knownNode struct {
	Certname       string            `ch:"certname"`
	SummedAt       time.Time         `ch:"summed_at"`
	FirstRunAt     time.Time         `ch:"first_run_at"`
	SettledBefore  time.Time         `ch:"settled"`
	Days           []uint16          `ch:"days"`
	DayCounts      []uint32          `ch:"day_counts"`
	Labels         map[string]string `ch:"labels"`
	Live           bool              `ch:"live"`
	Runs           uint64            `ch:"runs"`
	Bouts          []bout            `ch:"bouts"`
	Spells         []spell           `ch:"spells"`
	Relabelled     bool              `ch:"relabelled"`
	BeatSentAt     time.Time         `ch:"beat_sent_at"`
	BeatReceivedAt time.Time         `ch:"beat_received_at"`
}

// sumUpNodes reports whether the labels of any have changed.
func (db database) sumUpNodes(ctx context.Context, certnames []string, changed changes) (relabelled bool, err error) {
	all, err := selectRows[knownNode](ctx, db, "known_nodes.sql", certnames, startOfTime, endOfTime)
	if err != nil {
		return false, err
	}
	// Those that need a longer history go apart, so that the others' is not read.
	type group struct {
		since time.Time
		nodes map[string]knownNode
	}
	groups := map[bool]group{true: {endOfTime, map[string]knownNode{}}, false: {endOfTime, map[string]knownNode{}}}
	for _, known := range all {
		since := earlier(known.SettledBefore, changed[known.Certname].runs.Truncate(day))
		isLong := time.Since(since) > 3*day
		groups[isLong].nodes[known.Certname] = known
		groups[isLong], relabelled = group{earlier(groups[isLong].since, since), groups[isLong].nodes}, relabelled || known.Relabelled
	}
	var rows []*nodeRow
	for _, g := range groups {
		summed, err := db.readAndSumUp(ctx, g.nodes, g.since)
		if err != nil {
			return false, err
		}
		rows = append(rows, summed...)
	}
	return relabelled, store.Insert(ctx, db, "stored_nodes", rows)
}

// readAndSumUp holds one node's runs at a time.
func (db database) readAndSumUp(ctx context.Context, nodes map[string]knownNode, since time.Time) (rows []*nodeRow, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	certnames, byName, clearings := slices.Collect(maps.Keys(nodes)), map[string]*nodeRow{}, map[string][]clearing{}
	var runs []*nodeRun
	flush := func() {
		if len(runs) > 0 {
			known := nodes[runs[0].Certname]
			if row := sumUpNode(runs, heartbeat{known.BeatSentAt, known.BeatReceivedAt}); row != nil {
				row.complete(known, runs, since)
				rows, byName[row.Certname], clearings[row.Certname] = append(rows, row), row, clearingsOf(runs)
			}
			runs = nil
		}
	}
	reading, text := statement(ctx, "node_runs.sql", certnames, since, endOfTime)
	err = store.Each(reading, db, text, func(r *nodeRun) error {
		if len(runs) > 0 && runs[0].Certname != r.Certname {
			flush()
		}
		runs = append(runs, r)
		return nil
	})
	if flush(); err != nil {
		return nil, err
	}
	for _, known := range nodes {
		if known.Runs > 0 && byName[known.Certname] == nil && !since.After(startOfTime) {
			rows = append(rows, withoutRuns(known))
		}
	}
	seen, err := selectRows[sighted](ctx, db, "node_findings.sql", certnames, since, endOfTime)
	times := map[string]map[uint64][]int64{}
	for _, s := range seen {
		row := byName[s.Certname]
		if row == nil {
			continue
		}
		if s.Kind != diagnose.KindError && !time.UnixMilli(s.Times[len(s.Times)-1]).Before(row.ClearedBefore) {
			row.Active, row.ActiveProblems = append(row.Active, s.activeFinding), append(row.ActiveProblems, s.activeProblem)
		}
		if times[s.Certname] == nil {
			times[s.Certname] = map[uint64][]int64{}
		}
		times[s.Certname][s.Problem] = append(times[s.Certname][s.Problem], s.Times...)
	}
	for certname, row := range byName {
		row.Bouts = boutsOf(nodes[certname].Bouts, since, times[certname], clearings[certname])
	}
	return rows, err
}

// withoutRuns is the row of a node whose runs were all doubles. The views pass over it.
func withoutRuns(known knownNode) *nodeRow {
	never := time.Unix(0, 0).UTC()
	n := &nodeRow{
		Certname: known.Certname, FirstRunAt: never, LastRunAt: never, LastEndedAt: never, LastReceivedAt: never, HeardAt: never,
		LatestSecond: never, ClearedBefore: never, SettledBefore: never,
	}
	n.complete(known, nil, never)
	return n
}

// complete adds the labels, and the counts of the runs, of which those before since have not been read again.
func (n *nodeRow) complete(known knownNode, runs []*nodeRun, since time.Time) {
	n.SummedAt, n.Labels = later(time.Now(), known.SummedAt.Add(time.Microsecond)), orderedmap.FromMap(known.Labels)
	n.Live = n.Live || known.Live
	counts, oldest := map[time.Time]uint32{}, since
	for i, number := range known.Days {
		if date := time.Unix(0, 0).UTC().AddDate(0, 0, int(number)); date.Before(since) {
			counts[date], oldest = known.DayCounts[i], earlier(oldest, date)
			// Where the retention has taken the first run, the start of the next one's day stands in.
			n.FirstRunAt = earlier(n.FirstRunAt, later(known.FirstRunAt, date))
		}
	}
	for _, r := range runs {
		counts[r.Second.UTC().Truncate(day)]++
		n.LatestSecond = later(n.LatestSecond, r.Second)
	}
	for _, count := range counts {
		n.Runs += uint64(count)
	}
	n.addSpells(spellsOf(known.Spells, oldest, since, runs))
	n.RunsByDay = orderedmap.FromMapFunc(counts, time.Time.Compare)
}
