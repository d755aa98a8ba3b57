package store

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const insertInto = "INSERT INTO "

// Inserting returns a context with the settings that every insert needs.
func Inserting(ctx context.Context) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"max_partitions_per_insert_block": 0, // A backlog can span any number of days.
		"async_insert":                    0, // The acknowledgement must follow the write.
	}))
}

// Insert writes rows that have a field for each of the table's columns.
func Insert[Row any](ctx context.Context, db clickhouse.Conn, table string, rows []*Row) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := db.PrepareBatch(Inserting(ctx), insertInto+table)
	if err != nil {
		return fmt.Errorf("start an insert into %s: %w", table, err)
	}
	defer batch.Close()
	for _, row := range rows {
		if err := batch.AppendStruct(row); err != nil {
			return fmt.Errorf("add a row for %s: %w", table, err)
		}
	}
	if err := batch.Send(); err != nil {
		return fmt.Errorf("insert %d rows into %s: %w", len(rows), table, err)
	}
	return nil
}
