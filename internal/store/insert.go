package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const (
	// InsertTimeout is how long ingest gives an insert, and so how long one can be on its way.
	InsertTimeout = time.Minute
	insertInto    = "INSERT INTO "
	// maxQuerySize is for a statement that names a thousand nodes.
	maxQuerySize = 4 << 20
)

// ErrUnfit marks rows that no retry will store.
var ErrUnfit = errors.New("it cannot be stored")

// contentErrors are ClickHouse's codes for a value that is wrong, too large or against a
// constraint. Any other failure may be the server's, and may pass.
var contentErrors = []int32{
	6, 26, 27, 38, 41, 72, // CANNOT_PARSE_…
	69, 70, 321, 407, // ARGUMENT_OUT_OF_BOUND, CANNOT_CONVERT_TYPE, VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, DECIMAL_OVERFLOW
	128, 131, 190, // TOO_LARGE_ARRAY_SIZE, TOO_LARGE_STRING_SIZE, SIZES_OF_ARRAYS_DONT_MATCH
	469, // VIOLATED_CONSTRAINT
}

func insertSettings() clickhouse.Settings {
	return clickhouse.Settings{
		"max_partitions_per_insert_block": 0, // A backlog can span any number of days.
		"async_insert":                    0, // The acknowledgement must follow the write,
		"distributed_foreground_insert":   1, // also on another shard.
	}
}

// InBackground returns the context for a long INSERT … SELECT, which no page should have to wait for.
func InBackground(ctx context.Context) context.Context {
	settings := insertSettings()
	settings["max_threads"] = max(1, runtime.GOMAXPROCS(0)/2)
	// It spills to disk early, and joins in the order written, with the smaller table in memory.
	settings["max_bytes_before_external_sort"], settings["max_bytes_ratio_before_external_sort"] = 64<<20, 0
	settings["max_bytes_before_external_group_by"] = 128 << 20
	settings["query_plan_join_swap_table"], settings["query_plan_optimize_join_order_limit"] = 0, 0
	settings["max_query_size"] = maxQuerySize
	return clickhouse.Context(ctx, clickhouse.WithSettings(settings))
}

// InsertEncoded writes rows that are in one of ClickHouse's formats, over HTTP.
func InsertEncoded(ctx context.Context, db clickhouse.Conn, table, format string, rows io.Reader) error {
	settings := insertSettings()
	// By default it would hold a million runs at once, with their logs, which is many gigabytes.
	settings["max_insert_block_size"], settings["min_insert_block_size_bytes"] = 8192, 64<<20
	return db.InsertFormat(clickhouse.Context(ctx, clickhouse.WithSettings(settings)), format, insertInto+table, rows)
}

// Insert writes rows that have a field for each of the table's columns.
func Insert[Row any](ctx context.Context, db clickhouse.Conn, table string, rows []*Row) error {
	if len(rows) == 0 {
		return nil
	}
	settings := insertSettings()
	settings["materialize_skip_indexes_on_insert"] = 0 // A new part is small, and is soon merged, which builds them.
	batch, err := db.PrepareBatch(clickhouse.Context(ctx, clickhouse.WithSettings(settings)), insertInto+table)
	if err != nil {
		return fmt.Errorf("start an insert into %s: %w", table, err)
	}
	defer batch.Close()
	for _, row := range rows {
		if err := batch.AppendStruct(row); err != nil {
			return fmt.Errorf("%w in %s: %w", ErrUnfit, table, err)
		}
	}
	err = batch.Send()
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok && slices.Contains(contentErrors, refusal.Code) {
		return fmt.Errorf("%w in %s: %s", ErrUnfit, table, refusal.Message)
	} else if err != nil {
		return fmt.Errorf("insert %d rows into %s: %w", len(rows), table, err)
	}
	return nil
}
