package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/runtrail/runtrail/internal/backup"
	"github.com/runtrail/runtrail/internal/store"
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
	return migrations.Apply(ctx, config.ClickHouseURL, config.Layout)
}

// Restore fills a new store, embedded or external, from a backup of this or an earlier release.
func Restore(ctx context.Context, config Config, file *backup.File) error {
	if file.SchemaVersion > migrations.Latest() {
		return fmt.Errorf("the backup has schema version %d and this Runtrail knows only %d: restore it with the newer Runtrail that wrote it",
			file.SchemaVersion, migrations.Latest())
	}
	s := &Server{config: config}
	defer s.Close()
	if config.ClickHouseURL == "" {
		if err := s.ownData(); err != nil {
			return err
		}
	}
	url, _, err := s.clickHouseURLs(ctx)
	if err != nil {
		return err
	}
	db, err := store.Open(url, store.Patient)
	if err != nil {
		return err
	}
	defer db.Close()
	if s.embeddedClickHouse != nil {
		db = s.embeddedClickHouse.Confirmed(db)
	}

	schema, err := migrations.Read(ctx, url)
	if err != nil {
		return err
	}
	var runs uint64
	if schema.Version > 0 {
		if err := db.QueryRow(ctx, "SELECT count() FROM stored_runs").Scan(&runs); err != nil {
			return err
		}
	}
	if runs > 0 || schema.Version > file.SchemaVersion {
		return errors.New("that store is in use, and is left as it is: restore into a new folder with --data, or a new database with --clickhouse")
	}
	if _, err := migrations.ApplyUpTo(ctx, url, config.Layout, file.SchemaVersion); err != nil {
		return err
	}
	if err := file.Restore(ctx, db); err != nil {
		return fmt.Errorf("%w; that store is incomplete: remove it before you try again", err)
	}
	_, err = migrations.Apply(ctx, url, config.Layout)
	return err
}
