// Package doubles finds a run that is stored under a second id, which the store's own key cannot collapse.
//
// That happens in two ways. A log or a summary has neither a report's exact start nor its transaction. And with
// node_name_value, a report comes from the server under the node's name, and from the node's shipper under its certificate's.
package doubles

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

const (
	// reach is how long before a new run its double can have started.
	reach = 6 * time.Hour
	// atOnce keeps a statement within ClickHouse's max_query_size.
	atOnce = 500
)

// Inexact is a run from a log or a summary.
type Inexact struct {
	run.ID
	Middle time.Time
}

// stretch is when a stored run took place.
type stretch struct {
	key
	Seconds float64 `ch:"seconds"`
}

type key struct {
	Certname    string    `ch:"certname"`
	Second      time.Time `ch:"started_second"`
	Transaction uint32    `ch:"transaction_hash"`
}

func (k key) id() run.ID {
	return run.ID{Certname: k.Certname, Second: k.Second.UTC(), Transaction: k.Transaction}
}

// covers allows for the fraction cut off the start, and for a closing line that follows the end.
// A node has one run at a time, so a run that holds the middle of another is the same run.
func (s stretch) covers(other Inexact) bool {
	return s.id() != other.ID && !other.Middle.Before(s.Second) && other.Middle.Sub(s.Second).Seconds() <= s.Seconds+2
}

// Covered returns those of the runs that are stored under another id, as one of the inputs.
func Covered(ctx context.Context, db clickhouse.Conn, runs []Inexact, inputs ...string) (covered []run.ID, err error) {
	for some := range slices.Chunk(runs, atOnce) {
		var names, days []string
		for _, one := range some {
			names = append(names, one.Certname)
			days = append(days, one.Second.Format(time.DateOnly), one.Second.Add(-reach).Format(time.DateOnly))
		}
		names, days = slices.Compact(slices.Sorted(slices.Values(names))), slices.Compact(slices.Sorted(slices.Values(days)))
		var stored []stretch
		err := db.Select(ctx, &stored, `
			SELECT certname, started_second, transaction_hash, assumeNotNull(duration_seconds) AS seconds FROM stored_runs FINAL
			WHERE (certname IN $1 OR substringIndex(certname, '.', 1) IN $1) AND toDate(started_second) IN $2 AND input IN $3 AND duration_seconds IS NOT NULL`,
			names, days, inputs)
		if err != nil {
			return nil, err
		}
		byName := map[string][]stretch{}
		for _, s := range stored {
			host, _, _ := strings.Cut(s.Certname, ".") // Syslog has only that.
			byName[s.Certname], byName[host] = append(byName[s.Certname], s), append(byName[host], s)
		}
		for _, one := range some {
			if slices.ContainsFunc(byName[one.Certname], func(s stretch) bool { return s.covers(one) }) {
				covered = append(covered, one.ID)
			}
		}
	}
	return covered, nil
}

// Find returns the copies to remove, near the runs that started from since on. A report is kept before a log, and the
// certificate's name before the report's own. renamed says whether any node there has two names.
func Find(ctx context.Context, db clickhouse.Conn, since time.Time) (found []run.ID, renamed bool, err error) {
	ctx = store.InBackground(ctx)
	near := fmt.Sprint("started_second >= ", max(0, since.Add(-reach).Unix()))
	var odd []struct {
		key
		Middle  time.Time `ch:"middle"`
		Renamed bool      `ch:"renamed"`
	}
	err = db.Select(ctx, &odd, `
		SELECT certname, started_second, transaction_hash, started_at + toIntervalMillisecond(toInt64(500 * ifNull(duration_seconds, 0))) AS middle,
			toBool(input = 'report') AS renamed
		FROM stored_runs WHERE `+near+` AND (input != 'report' OR reported_host != '') LIMIT 1 BY if(renamed, 0, cityHash64(run_id))`)
	if err != nil {
		return nil, false, err
	}
	var inexact []Inexact
	for _, one := range odd {
		if renamed = renamed || one.Renamed; !one.Renamed {
			inexact = append(inexact, Inexact{one.id(), one.Middle})
		}
	}
	if found, err = Covered(ctx, db, inexact, "report"); err != nil || !renamed {
		return found, false, err
	}
	// The whole UUID must agree, which only the node itself can know.
	var named []key
	err = db.Select(ctx, &named, `
		SELECT DISTINCT certname, started_second, transaction_hash FROM stored_runs
		WHERE `+near+` AND reported_host = '' AND (certname, started_second, transaction_uuid) IN (
			SELECT reported_host, started_second, transaction_uuid FROM stored_runs WHERE `+near+` AND reported_host != '' AND transaction_uuid != '')`)
	for _, k := range named {
		found = append(found, k.id())
	}
	return found, true, err
}

// Remove takes the runs out of the store, with their findings.
func Remove(ctx context.Context, servers store.Servers, ids []run.ID) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"mutations_sync": 2}))
	for some := range slices.Chunk(ids, atOnce) {
		var keys, days []string
		for _, id := range some {
			keys, days = append(keys, fmt.Sprintf("%X", sha256.Sum256([]byte(id.String())))), append(days, id.Second.Format(time.DateOnly))
		}
		// It has no name in it, because ClickHouse keeps the text of a deletion in a file, which an erasure would miss.
		condition := "toDate(started_second) IN " + store.List(slices.Compact(days)) +
			" AND hex(SHA256(" + views.RunID("started_second", "transaction_hash", "certname") + ")) IN " + store.List(keys)
		for _, server := range servers.Pools {
			for _, table := range []string{"stored_findings", "stored_runs"} { // A run that is still there is found again.
				if err := server.Exec(ctx, "ALTER TABLE "+servers.Local(table)+" DELETE WHERE "+condition); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
