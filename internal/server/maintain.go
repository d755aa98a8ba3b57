package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/backup"
	"github.com/runtrail/runtrail/migrations"
)

// This file has the commands that prepare a store, and then end.

// Migrate brings an external ClickHouse up to date, and the streams of an external NATS if there is one.
func Migrate(ctx context.Context, config Config) (migrations.Layout, error) {
	s := &Server{config: config}
	defer s.Close()
	if config.NATS.URL != "" {
		if err := s.openQueue(ctx); err != nil {
			return config.Layout, err
		}
	}
	if err := backup.CheckWhole(ctx, config.ClickHouseURL); err != nil {
		return config.Layout, err
	}
	return migrations.Apply(ctx, config.ClickHouseURL, config.Layout)
}

// Restore fills a new store, embedded or external, from a backup of this or an earlier release. It returns how many runs that then has.
func Restore(ctx context.Context, config Config, file *backup.File) (runs uint64, err error) {
	if file.SchemaVersion > migrations.Latest() {
		return 0, fmt.Errorf("the backup has schema version %d and this Runtrail knows only %d: restore it with the newer Runtrail that wrote it",
			file.SchemaVersion, migrations.Latest())
	}
	s := &Server{config: config}
	defer s.Close()
	url, db, err := s.openStoreAlone(ctx)
	if err != nil {
		return 0, err
	}
	if err := checkUnused(ctx, url, db, file); err != nil {
		return 0, err
	}
	if _, err := migrations.ApplyUpTo(ctx, url, config.Layout, file.SchemaVersion); err != nil {
		return 0, err
	}
	if err := file.Restore(ctx, db); err != nil {
		return 0, err
	}
	if _, err := migrations.Apply(ctx, url, config.Layout); err != nil {
		return 0, err
	}
	err = db.QueryRow(ctx, "SELECT count() FROM runs").Scan(&runs)
	return runs, err
}

func (s *Server) openStoreAlone(ctx context.Context) (url string, db clickhouse.Conn, err error) {
	if s.config.ClickHouseURL == "" {
		if err := s.ownData(); err != nil {
			return "", nil, err
		}
	}
	if url, _, err = s.clickHouseURLs(ctx); err == nil {
		db, err = s.connect(url, store.Patient)
	}
	return url, db, err
}

func checkUnused(ctx context.Context, url string, db clickhouse.Conn, file *backup.File) error {
	const instead = "restore into a new folder with --data, or a new database with --clickhouse"
	schema, err := migrations.Read(ctx, url)
	if err != nil || schema.Version == 0 {
		return err
	}
	if err := backup.CheckWhole(ctx, url); file.Finishes(err) {
		return nil
	} else if err != nil {
		return err
	}
	var runs uint64
	switch err := db.QueryRow(ctx, "SELECT count() FROM stored_runs").Scan(&runs); {
	case err != nil:
		return err
	case runs > 0:
		return errors.New("that store has runs, and is left as it is: " + instead)
	case schema.Version > file.SchemaVersion:
		return errors.New("that store has a newer schema than the backup: " + instead)
	}
	return nil
}
