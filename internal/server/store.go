package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/backup"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/migrations"
	"github.com/runtrail/runtrail/query"
)

const pingTimeout = 8 * time.Second

func (s *Server) openStore(ctx context.Context) error {
	writerURL, readerURL, err := s.clickHouseURLs(ctx)
	if err != nil {
		return err
	}
	if err := s.patiently(ctx, func() error { return s.prepareSchema(ctx, writerURL) }); err != nil {
		return err
	}
	if err := s.openPools(writerURL); err != nil {
		return err
	}
	if readerURL != "" {
		if err := s.openReader(ctx, readerURL); err != nil {
			return fmt.Errorf("--clickhouse-reader: %w", err)
		}
	}
	if s.reader == nil && s.config.Role != Ingest {
		s.config.Log.Warn(s.sqlOff)
	}
	return nil
}

// prepareSchema looks for an unfinished restore first, since that can go on only at its backup's version.
func (s *Server) prepareSchema(ctx context.Context, url string) error {
	err := backup.CheckWhole(ctx, url)
	if err != nil {
		return err
	}
	var layout migrations.Layout
	if s.config.Role == Everything {
		layout, err = migrations.Apply(ctx, url, s.config.Layout)
	} else {
		layout, err = migrations.Check(ctx, url)
	}
	s.servers.Sharded = layout.Cluster != ""
	return err
}

func (s *Server) openPools(url string) error {
	options, err := store.ParseURL(url)
	open := func(name string, adjust ...func(*clickhouse.Options)) (pool clickhouse.Conn) {
		if err == nil {
			pool, err = s.openPool(name, url, adjust...)
		}
		return pool
	}
	if s.ingestDB, s.judgeDB, s.pagesDB, s.watchDB = open("ingest"), open("judge", store.Patient), open("pages"), open("watch"); err != nil {
		return err
	}
	for _, host := range options.Addr {
		s.servers.Pools = append(s.servers.Pools, open("ingest", store.Only(host), store.Patient))
	}
	s.retention.Servers = s.servers
	return err
}

func (s *Server) openReader(ctx context.Context, url string) error {
	pool, err := s.openPool("sql", url, store.ReadOnly)
	if err != nil {
		return err
	}
	err = s.patiently(ctx, func() (err error) {
		s.reader, err = query.NewReader(ctx, pool)
		return err
	})
	switch {
	case errors.Is(err, query.ErrOtherZone):
		s.sqlOff = fmt.Sprintf("ad-hoc SQL is off, because %v", err)
	case !errors.Is(err, query.ErrUnconfined):
		return err
	case !s.config.AllowUnconfinedSQL:
		s.reader, s.sqlOff = nil, fmt.Sprintf("ad-hoc SQL is off, because %v. Mend the user of --clickhouse-reader, or accept that with --allow-unconfined-sql", err)
	}
	return nil
}

func (s *Server) openPool(name, url string, adjust ...func(*clickhouse.Options)) (clickhouse.Conn, error) {
	pool, err := s.connect(url, adjust...)
	if err != nil {
		return nil, err
	}
	return store.Observe(pool, name, s.metrics)
}

// connect returns a pool that is closed with the server.
func (s *Server) connect(url string, adjust ...func(*clickhouse.Options)) (clickhouse.Conn, error) {
	pool, err := store.Open(url, adjust...)
	if err != nil {
		return nil, err
	}
	s.onClose(func() { _ = pool.Close() })
	if s.embeddedClickHouse != nil {
		return s.embeddedClickHouse.Confirmed(pool), nil
	}
	return pool, nil
}

// patiently repeats a step of the start for as long as ClickHouse cannot be reached. A refusal is another matter.
func (s *Server) patiently(ctx context.Context, step func() error) error {
	defer s.storeAwaited.Store(nil)
	for {
		err := step()
		if ctx.Err() != nil || !store.IsUnreachable(err) {
			return err
		}
		if cause := store.WithoutURL(err); s.storeAwaited.Swap(&cause) == nil {
			s.config.Log.Error("waiting for ClickHouse; runs are taken meanwhile, and wait in the queue", "error", cause)
		}
		pace.Sleep(ctx, time.Second)
	}
}

func (s *Server) storeDown(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if s.servers.Sharded { // A ping would reach only one of them.
		return store.WithoutURL(s.ingestDB.Exec(ctx, "SELECT count() FROM stored_passes"))
	}
	return store.WithoutURL(s.ingestDB.Ping(ctx))
}

// clickHouseURLs starts the embedded engine unless there is an external one. The
// reader's URL is empty where ad-hoc SQL would not be safe.
func (s *Server) clickHouseURLs(ctx context.Context) (writer, reader string, err error) {
	if s.config.ClickHouseURL != "" {
		s.sqlOff = "ad-hoc SQL is off: give the server a read-only ClickHouse user with --clickhouse-reader"
		return s.config.ClickHouseURL, s.config.ClickHouseReaderURL, nil
	}
	if s.config.ClickHouseReaderURL != "" {
		return "", "", errors.New("--clickhouse-reader goes with --clickhouse: the embedded ClickHouse has a reader of its own")
	}
	if s.config.Layout != (migrations.Layout{}) {
		return "", "", errors.New("--clickhouse-cluster and --clickhouse-replicated go with --clickhouse: the embedded ClickHouse is one server")
	}
	engine, err := chdb.Start(ctx, chdb.Options{
		Dir: filepath.Join(s.config.DataDir, clickHouseFolder), Library: s.config.ClickHouseLibrary, Log: s.config.Log,
	})
	if err != nil {
		return "", "", err
	}
	s.onClose(engine.Close)
	s.embeddedClickHouse = engine
	if chdb.Confined() || s.config.AllowUnconfinedSQL {
		reader = engine.ReaderURL(store.DefaultDatabase)
	}
	s.sqlOff = "ad-hoc SQL is off: without Landlock (Linux 5.19 or later) a query could read any file that runtrail serve can. " +
		"Start it with --allow-unconfined-sql to accept that"
	return engine.WriterURL(store.DefaultDatabase), reader, nil
}
