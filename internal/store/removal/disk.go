package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/store"
)

// This file gets rows off ClickHouse's disk. It never changes a file: it writes a new part, and deletes the old one minutes later.

const (
	nodesTable    = "stored_nodes"
	findingsTable = "stored_findings"
	compilesTable = "stored_compiles"
	evidenceTable = "stored_evidence"

	// shortLifetime is how many seconds an old part is kept meanwhile. It outlasts the embedded
	// engine's check of its writes, so it does no harm if a crash leaves it set.
	shortLifetime = "10"
	// longestWait is for an old part that a query still reads.
	longestWait  = 10 * time.Minute
	lookInterval = time.Second
)

// tables has what is worked out from others after them.
func (r *Remover) tables(ctx context.Context) ([]store.Table, error) {
	return store.Tables(ctx, r.DB, "table = "+store.Quote(nodesTable)+", table = "+store.Quote(findingsTable))
}

func thoroughly(ctx context.Context) context.Context {
	return clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"mutations_sync": 2, "alter_sync": 2, "optimize_skip_merged_partitions": 1, "optimize_throw_if_noop": 1,
	}))
}

// checkGrants comes before any change, which could not be seen through without them.
func (r *Remover) checkGrants(ctx context.Context) error {
	for _, server := range r.Servers.Pools {
		if _, err := r.oldParts(ctx, server); store.HasCode(err, store.AccessDenied) {
			return errors.New("the --clickhouse user cannot see when old rows have left the disk: GRANT SELECT ON system.parts to it")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *Remover) deleteRows(ctx context.Context, table, condition string) error {
	for _, server := range r.Servers.Pools {
		var rows uint64
		err := server.QueryRow(ctx, "SELECT count() FROM "+r.Servers.Local(table)+" WHERE "+condition).Scan(&rows)
		if err == nil && rows > 0 {
			err = server.Exec(thoroughly(ctx), "ALTER TABLE "+r.Servers.Local(table)+" DELETE WHERE "+condition)
		}
		if err != nil {
			return fmt.Errorf("delete from %s: %w", table, err)
		}
	}
	return nil
}

// onEach runs a statement for each table on each server.
func (r *Remover) onEach(ctx context.Context, statement string) error {
	tables, err := r.tables(ctx)
	if err != nil {
		return err
	}
	for _, server := range r.Servers.Pools {
		for _, t := range tables {
			if err := server.Exec(thoroughly(ctx), fmt.Sprintf(statement, r.Servers.Local(t.Name))); err != nil {
				return fmt.Errorf("%s: %w", fmt.Sprintf(statement, t.Name), err)
			}
		}
	}
	return nil
}

// merge leaves only the latest version of each row.
func (r *Remover) merge(ctx context.Context) error { return r.onEach(ctx, "OPTIMIZE TABLE %s FINAL") }

// clearDisk returns once the files hold no more than the views show.
func (r *Remover) clearDisk(ctx context.Context) (err error) {
	if err := r.merge(ctx); err != nil {
		return err
	}
	// After the merge, since a finding that is taken back would otherwise hold again.
	if err := r.deleteRows(ctx, findingsTable, "NOT holds"); err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, r.onEach(context.WithoutCancel(ctx), "ALTER TABLE %s RESET SETTING old_parts_lifetime"))
	}()
	if err := r.onEach(ctx, "ALTER TABLE %s MODIFY SETTING old_parts_lifetime = "+shortLifetime); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait, errors.New("the views no longer have it, but ClickHouse has not deleted its old files yet, as when a long query reads them"))
	defer cancel()
	for _, server := range r.Servers.Pools {
		if err := r.awaitDeletion(ctx, server); err != nil {
			return err
		}
	}
	return nil
}

func (r *Remover) awaitDeletion(ctx context.Context, server clickhouse.Conn) error {
	left, err := r.oldParts(ctx, server)
	for len(left) > 0 && err == nil {
		if !pace.Sleep(ctx, lookInterval) {
			return context.Cause(ctx)
		}
		// Left to itself, it looks for old parts only every few minutes.
		if err := r.onEach(ctx, "SYSTEM START CLEANUP %s"); err != nil {
			return err
		}
		var now []string
		now, err = r.oldParts(ctx, server)
		left = slices.DeleteFunc(left, func(part string) bool { return !slices.Contains(now, part) })
	}
	return err
}

// oldParts names _state, without which those that are being deleted would be left out.
func (r *Remover) oldParts(ctx context.Context, server clickhouse.Conn) (parts []string, err error) {
	err = server.QueryRow(ctx, `
		SELECT groupArray(table || '/' || name) FROM system.parts
		WHERE database = currentDatabase() AND startsWith(table, 'stored_') AND _state IN ('Outdated', 'Deleting', 'DeleteOnDestroy')`).Scan(&parts)
	return parts, err
}
