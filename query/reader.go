package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/internal/store"
)

// The caps on ad-hoc SQL.
const (
	maxSeconds = 60
	maxMemory  = 1 << 30
	// maxAtOnce is for people, and as many again for alert rules.
	maxAtOnce = 3
	placeWait = 5 * time.Second
)

var (
	// ErrBusy means that other queries have held every place for a while.
	ErrBusy = fmt.Errorf("%d other queries are running, which is the limit: try again when one has ended", maxAtOnce)
	// ErrUnconfined marks a ClickHouse user who could do more than ad-hoc SQL may.
	ErrUnconfined = errors.New("the reader is not confined")
	// ErrOtherZone marks a ClickHouse user for whom the views would answer for other hours than those asked for.
	ErrOtherZone = errors.New("the reader's times are not in UTC, and with readonly = 1 Runtrail cannot change that: set " + store.ZoneSetting + " to UTC in its profile")
)

// Reader runs ad-hoc SQL. ClickHouse enforces what it may do, since no filter of its text could.
type Reader struct {
	db clickhouse.Conn
	// caps go with each query. They are nil for a user whose profile has them.
	caps   clickhouse.Settings
	places *semaphore.Weighted
}

// NewReader returns a usable reader also with [ErrUnconfined], for whoever accepts that.
func NewReader(ctx context.Context, db clickhouse.Conn) (*Reader, error) {
	var profile []struct {
		ReadOnly uint64  `ch:"readonly"`
		Seconds  float64 `ch:"seconds"`
		Memory   uint64  `ch:"memory"`
		Threads  uint64  `ch:"threads"`
		InUTC    bool    `ch:"in_utc"`
	}
	ctx = store.HideDeadline(ctx)
	if err := db.Select(ctx, &profile, `SELECT
		toUInt64(getSetting('readonly')) AS readonly, toFloat64(getSetting('max_execution_time')) AS seconds,
		toUInt64(getSetting('max_memory_usage')) AS memory, toUInt64(getSetting('max_threads')) AS threads,
		toBool(timeZoneOffset(now()) = 0 AND timeZoneOffset(now() + INTERVAL 6 MONTH) = 0) AS in_utc`); err != nil {
		return nil, err
	}
	r := &Reader{db: db, places: semaphore.NewWeighted(maxAtOnce)}
	switch own := profile[0]; {
	case own.ReadOnly == 0:
		r.caps = clickhouse.Settings{
			"readonly":           1, // Which also keeps the query from changing the others.
			"max_execution_time": maxSeconds, "max_memory_usage": maxMemory, "max_memory_usage_for_user": 2 * maxMemory,
			"max_threads": max(1, own.Threads/4), "max_result_bytes": 4 * maxResultSize,
			// A query can be slow to notice that its client has gone.
			"cancel_http_readonly_queries_on_client_close": 1, "max_concurrent_queries_for_user": 4 * maxAtOnce,
			store.ZoneSetting: "UTC",
		}
	case own.ReadOnly != 1:
		r.caps = clickhouse.Settings{store.ZoneSetting: "UTC"}
		return r, fmt.Errorf("%w: with readonly = %d a query can change its limits; set it to 0, and Runtrail sets the rest", ErrUnconfined, own.ReadOnly)
	case !own.InUTC:
		return nil, ErrOtherZone
	case own.Seconds == 0 || own.Memory == 0:
		return r, fmt.Errorf("%w: with readonly = 1 its profile must set max_execution_time and max_memory_usage; or set readonly to 0, and Runtrail sets them", ErrUnconfined)
	}
	return r, checkGrants(ctx, db)
}

var harmlessGrant = regexp.MustCompile(`^GRANT (?:(?:SELECT(?:\([^)]*\))?|SHOW(?: TABLES| COLUMNS| DATABASES| DICTIONARIES)?)(?:, )?)+ ON ([^ .]+)\.\S+ TO `)

// checkGrants counts the server's own database among what must not be read: it has every query's text, and the users.
func checkGrants(ctx context.Context, db clickhouse.Conn) error {
	rows, err := db.Query(ctx, "SHOW GRANTS FINAL") // With those of its roles.
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return fmt.Errorf("%w: its grants cannot be listed (%s)", ErrUnconfined, refusal.Message)
	} else if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var grant string
		if err := rows.Scan(&grant); err != nil {
			return err
		}
		if !strings.HasPrefix(grant, "GRANT ") || !strings.Contains(grant, " ON ") { // A revocation, or a role.
			continue
		}
		if match := harmlessGrant.FindStringSubmatch(grant); match == nil || coversSystem(match[1]) {
			return fmt.Errorf("%w: it has %.150q, and may have only SELECT on Runtrail's database", ErrUnconfined, grant)
		}
	}
	return rows.Err()
}

func coversSystem(databases string) bool {
	covers, err := path.Match(strings.ReplaceAll(databases, "`", ""), "system")
	return covers || err != nil
}

// Apart returns a reader with places of its own.
func (r *Reader) Apart() *Reader {
	if r == nil {
		return nil
	}
	return &Reader{db: r.db, caps: r.caps, places: semaphore.NewWeighted(maxAtOnce)}
}

// begin takes a place, and returns the context in which to run a query there.
func (r *Reader) begin(caller context.Context) (ctx context.Context, end func(), err error) {
	waiting, cancel := context.WithTimeout(caller, placeWait)
	defer cancel()
	if r.places.Acquire(waiting, 1) != nil {
		return nil, nil, cmp.Or(caller.Err(), ErrBusy)
	}
	ctx, stop := context.WithTimeout(caller, (maxSeconds+5)*time.Second)
	return clickhouse.Context(store.HideDeadline(ctx), clickhouse.WithSettings(r.caps)), func() {
		stop()
		r.places.Release(1)
	}, nil
}
