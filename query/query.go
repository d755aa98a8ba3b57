// Package query reads the store through the same views that people query, so a
// page and an ad-hoc query cannot disagree.
package query

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// ErrNotFound means that the store has no such node or run.
var ErrNotFound = errors.New("not found")

// Store reads the views.
type Store struct{ db clickhouse.Conn }

// New reads through db, whose database must be the migrated one.
func New(db clickhouse.Conn) *Store { return &Store{db} }

// Range holds the runs that started at or after Since, and before Until.
type Range struct{ Since, Until time.Time }

// viewArguments spells the range as the parameterised views take it.
func (r Range) viewArguments() string {
	return fmt.Sprintf("since = '%s', until = '%s'", r.Since.UTC().Format(time.DateTime), r.Until.UTC().Format(time.DateTime))
}

func selectAll[Row any](ctx context.Context, s *Store, what, query string, args ...any) ([]Row, error) {
	var rows []Row
	if err := s.db.Select(ctx, &rows, query, args...); err != nil {
		return nil, fmt.Errorf("read %s: %w", what, err)
	}
	return rows, nil
}

func selectOne[Row any](ctx context.Context, s *Store, what, query string, args ...any) (row Row, err error) {
	rows, err := selectAll[Row](ctx, s, what, query, args...)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}
